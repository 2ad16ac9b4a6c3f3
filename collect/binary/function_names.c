#include "collect/binary/function_names.h"

#include <dwarf.h>

#include "c2cdb/text.h"
#include "collect/binary/units.h"

static const char call_operator[] = "operator()";

/* The length of the part of a demangled NAME before the next "::" that is outside all brackets. */
static size_t scope_length(const char *name)
{
	size_t length = 0;
	for (int depth = 0; name[length] && (depth || !text_starts_with(name + length, "::"));) {
		char letter = name[length++];
		depth += !!strchr("<({", letter) - (depth && strchr(">)}", letter));
	}
	return length;
}

/* Takes NAME. "f(int)::{lambda()#1}::operator()" and "f(int)::$_0::operator()" are one thing. */
static char *lambda_renamed(char *name)
{
	if (!strstr(name, call_operator) || (!strstr(name, "::{lambda(") && !strstr(name, "::$_")))
		return name;
	AUTO_FREE char *renamed = NULL;
	bool in_lambda = false, found = false;
	for (const char *scope = name; *scope;) {
		size_t length = scope_length(scope);
		bool is_lambda =
			text_starts_with(scope, "{lambda(") || text_starts_with(scope, "$_");
		bool is_its_call = in_lambda && text_starts_with(scope, call_operator);
		size_t arguments = scope[length] ? strcspn(scope, "(") : length;
		if (!is_its_call)
			string_append(&renamed, "%s%.*s%s", renamed ? "::" : "",
			              is_lambda ? 0 : (int)MINIMUM(length, arguments), scope,
			              is_lambda ? "{lambda}" : "");
		found |= is_its_call;
		in_lambda = is_lambda;
		scope += length + (scope[length] ? strlen("::") : 0);
	}
	if (!found)
		return name;
	free(name);
	return TAKE(renamed);
}

char *function_symbol_name(const char *symbol)
{
	return lambda_renamed(symbol_readable_name(symbol));
}

static const char *mangled_name(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	const char *name =
		dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
	/* In C, a linkage name is an assembler alias, and less familiar than the plain name. */
	return name && name[0] == '_' && (name[1] == 'Z' || name[1] == 'R') ? name : NULL;
}

/* The entry that stands in the class or function where ENTRY was declared. */
static Dwarf_Die entry_declaration(Dwarf_Die entry)
{
	Dwarf_Attribute attribute;
	for (int depth = 0; depth < DWARF_DEPTH_LIMIT; depth++)
		if ((!dwarf_attr(&entry, DW_AT_abstract_origin, &attribute) &&
		     !dwarf_attr(&entry, DW_AT_specification, &attribute)) ||
		    !dwarf_formref_die(&attribute, &entry))
			break;
	return entry;
}

/* Entries do not know their parents: an entry lies in the last child that starts before it. */
static bool scope_step_towards(Dwarf_Die *scope, const Dwarf_Die *entry)
{
	Dwarf_Die holder = {0};
	entry_for_each_child(child, scope) {
		if (child.addr > entry->addr)
			break;
		holder = child;
	}
	*scope = holder;
	return holder.addr && holder.addr != entry->addr;
}

/* gcc gives the members of a lambda or a local class no linkage name, so spell out its scopes. */
static char *call_operator_name(Dwarf_Die *function)
{
	Dwarf_Die declaration = entry_declaration(*function), scope;
	char *name = NULL;
	bool in_lambda = false;
	for (bool inside = dwarf_diecu(&declaration, &scope, NULL, NULL);
	     inside && scope_step_towards(&scope, &declaration);) {
		int tag = dwarf_tag(&scope);
		const char *own = dwarf_diename(&scope);
		bool is_class = tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
		if (tag == DW_TAG_subprogram && mangled_name(&scope)) {
			free(name);
			name = function_symbol_name(mangled_name(&scope));
		} else if ((own || is_class) && !(in_lambda && tag == DW_TAG_subprogram)) {
			string_append(&name, "%s%s", name ? "::" : "", own ? own : "{lambda}");
		}
		in_lambda = is_class && !own;
	}
	if (!in_lambda)
		string_append(&name, "%s%s", name ? "::" : "", call_operator);
	return name;
}

char *function_entry_name(Dwarf_Die *function)
{
	const char *name = dwarf_diename(function);
	if (mangled_name(function))
		return function_symbol_name(mangled_name(function));
	return name && text_starts_with(name, call_operator) ? call_operator_name(function)
	                                                     : string_copy(name);
}

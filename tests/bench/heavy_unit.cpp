// Never run: it is here for the megabyte of debug information that its templates bring.
#include <map>
#include <regex>
#include <string>

__attribute__((used)) static size_t words_count(const std::string &text)
{
	std::map<std::string, int> counts;
	const std::regex word("\\w+");
	for (std::sregex_iterator at(text.begin(), text.end(), word), end; at != end; ++at)
		counts[at->str()]++;
	return counts.size();
}

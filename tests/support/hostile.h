/* Names that every output must keep as harmless text. Each fits a thread's 15 bytes. */
#pragma once

#include "c2cdb/text.h"
#include "tests/support/harness.h"

static const char *const hostile_names[] = {
	"</script><b>x",
	"=1+1,\"a\"'&",
	"\033[31m\033]0;t\a",
	"two\nlines\r\t",
	"bad\xff\xc0\xaf\xc2\x9b\xe2\x80\xae\xe2\x80\xac",
};

/* OUTPUT is UTF-8 with no controls but its own newlines and tabs. */
static inline void assert_harmless(const char *output)
{
	assert_lacks(output, "two\nlines");
	for (size_t length = 0; *output; output += length) {
		wchar_t character = 0;
		length = text_decode(output, &character);
		if (!length || character_is_bidi_control(character) ||
		    (iswcntrl((wint_t)character) && !strchr("\n\t", *output)))
			fail_msg("byte 0x%02x in the output", (unsigned char)*output);
	}
}

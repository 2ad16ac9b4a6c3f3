/* Compiles a file in as a string. PATH is relative to the top of the source tree. */
#pragma once

#define EMBED(name, path)                                                                          \
	__asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n.byte 0\n.popsection");   \
	extern const char(name)[] __attribute__((visibility("hidden")))

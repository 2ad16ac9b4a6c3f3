/* The call by which a program entered the kernel. */
#pragma once

#include "c2cdb/recording.h"

/* Ids of code; 0 if unknown. */
struct kernel_entry {
	uint32_t call;   /* in the library function that the user's code called */
	uint32_t caller; /* in the user's code */
};

/* If STACK does not reach the user's code, the call is its innermost one outside the kernel. */
struct kernel_entry kernel_entry_find(const struct recording *recording, uint32_t stack);

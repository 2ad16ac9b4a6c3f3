// Built with a sample, this gives its fixed twin.
package main

const fixed = 1

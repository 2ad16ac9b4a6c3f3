// Built with a sample, this leaves it as it is.
package main

const fixed = 0

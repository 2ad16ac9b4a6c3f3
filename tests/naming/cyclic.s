# A variable of a struct that contains itself, which no compiler would describe.
	.text
	.globl	main
main:	ret

	.data
	.balign	64
	.globl	knot
	.type	knot, @object
	.size	knot, 16
knot:	.zero	64

	.section .note.GNU-stack, "", @progbits

	.section .debug_abbrev, "", @progbits
.Labbreviations:
	.byte	1, 0x11, 1, 0, 0				# unit
	.byte	2, 0x13, 1, 0x03, 0x08, 0x0b, 0x0b, 0, 0	# struct: name, size
	.byte	3, 0x0d, 0, 0x03, 0x08, 0x49, 0x13, 0, 0	# member: name, type
	.byte	4, 0x34, 0, 0x49, 0x13, 0x02, 0x18, 0, 0	# variable: type, location
	.byte	0

	.section .debug_info, "", @progbits
.Lunit:	.long	.Lend - .Lunit - 4
	.short	4
	.long	.Labbreviations
	.byte	8, 1
.Lknot:	.byte	2
	.asciz	"knot"
	.byte	16, 3
	.asciz	"itself"
	.long	.Lknot - .Lunit
	.byte	0, 4
	.long	.Lknot - .Lunit
	.byte	9, 0x03
	.quad	knot
	.byte	0
.Lend:

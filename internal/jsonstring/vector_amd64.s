#include "textflag.h"

// A byte may follow a backslash if the entries for its two halves share a bit: 1 for " and /, 2 for \, 4 for b, f and n,
// and 8 for r and t.
DATA lowHalves<>+0(SB)/8, $0x00040008000d0000
DATA lowHalves<>+8(SB)/8, $0x0104000200000000
GLOBL lowHalves<>(SB), RODATA|NOPTR, $16

DATA highHalves<>+0(SB)/8, $0x0804020000010000
DATA highHalves<>+8(SB)/8, $0
GLOBL highHalves<>(SB), RODATA|NOPTR, $16

// A quote, a backslash, the last control character, and the mask of a half.
DATA marks<>+0(SB)/4, $0x0f1f5c22
GLOBL marks<>(SB), RODATA|NOPTR, $4

// func skipVectors(text string) int
TEXT ·skipVectors(SB), NOSPLIT, $0-24
	MOVQ           text_base+0(FP), SI
	MOVQ           text_len+8(FP), DI
	ANDQ           $-32, DI
	VPBROADCASTB   marks<>+0(SB), Y8
	VPBROADCASTB   marks<>+1(SB), Y9
	VPBROADCASTB   marks<>+2(SB), Y10
	VPBROADCASTB   marks<>+3(SB), Y11
	VBROADCASTI128 lowHalves<>(SB), Y12
	VBROADCASTI128 highHalves<>(SB), Y13
	VPXOR          Y14, Y14, Y14
	XORL           AX, AX               // the offset
	XORL           R8, R8               // 1 if the byte there is escaped

next:
	CMPQ AX, DI
	JGE  stop

	// A bit a byte. BX: quotes and control characters. CX: backslashes. DX: what no short escape ends with.
	VMOVDQU   (SI)(AX*1), Y0
	VPCMPEQB  Y0, Y8, Y1
	VPMINUB   Y0, Y10, Y2
	VPCMPEQB  Y0, Y2, Y2
	VPOR      Y1, Y2, Y1
	VPMOVMSKB Y1, BX
	VPCMPEQB  Y0, Y9, Y1
	VPMOVMSKB Y1, CX
	VPSRLW    $4, Y0, Y1
	VPAND     Y1, Y11, Y1
	VPSHUFB   Y1, Y13, Y1
	VPSHUFB   Y0, Y12, Y2
	VPAND     Y1, Y2, Y1
	VPCMPEQB  Y1, Y14, Y1
	VPMOVMSKB Y1, DX

	// R10: the backslashes that start an escape, which are the first, third and so on of a row. Adding a row's first
	// bit clears the row, which tells those that begin at an even place from the others.
	MOVL R8, R9
	NOTL R9
	ANDL R9, CX
	LEAL (CX)(CX*1), R9
	NOTL R9
	ANDL CX, R9
	ANDL $0x55555555, R9
	LEAL (CX)(R9*1), R10
	XORL $0x55555555, R10
	ANDL CX, R10

	// R9: the bytes that are escaped. For those DX holds, and for the others BX.
	LEAL (R8)(R10*2), R9
	XORL BX, DX
	ANDL R9, DX
	XORL DX, BX
	JNZ  found

	SHRL $31, R10
	MOVL R10, R8
	ADDQ $32, AX
	JMP  next

found:
	BSFL BX, CX
	ADDQ CX, AX
	SHRL CX, R9
	ANDL $1, R9
	MOVL R9, R8

stop:
	SUBQ R8, AX
	MOVQ AX, ret+16(FP)
	VZEROUPPER
	RET

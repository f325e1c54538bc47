#include "go_asm.h"
#include "textflag.h"

// RULE_OUT adds to Y0 the buckets that byte i of each place rules out. A byte over 127 gets 0 from its low half.
#define RULE_OUT(i, low, high) \
	VMOVDQU i(R9), Y1       \
	VPSRLW  $4, Y1, Y2      \
	VPAND   Y2, Y5, Y2      \
	VPSHUFB Y1, low, Y1     \
	VPSHUFB Y2, high, Y2    \
	VPOR    Y1, Y2, Y1      \
	VPOR    Y0, Y1, Y0

// TRY_PLACE takes the first place from BX, or with none left the first of the next round, and looks at its slot.
#define TRY_PLACE \
	TZCNTL BX, CX                           \
	BLSRL  BX, BX                           \
	MOVL   (R9)(CX*1), R8                   \
	ORL    $const_anyCaseBits, R8           \
	IMULL  $(const_hashFactor-(1<<32)), R8  \
	SHRL   $(32-const_hashBits), R8         \
	CMPB   triggerTable_slots(DX)(R8*1), $0 \
	JNE    slotted

// func sift(table *triggerTable, text string) (at int, found bool)
TEXT ·sift(SB), NOSPLIT, $0-33
	MOVQ           table+0(FP), DX
	MOVQ           text_base+8(FP), SI
	MOVQ           text_len+16(FP), DI
	SUBQ           $(const_sieveWidth+const_sieveDepth), DI // a round reads up to the bytes of the next one's first place
	VBROADCASTI128 (triggerTable_sieve+0)(DX), Y6
	VBROADCASTI128 (triggerTable_sieve+16)(DX), Y7
	VBROADCASTI128 (triggerTable_sieve+32)(DX), Y8
	VBROADCASTI128 (triggerTable_sieve+48)(DX), Y9
	VBROADCASTI128 (triggerTable_sieve+64)(DX), Y10
	VBROADCASTI128 (triggerTable_sieve+80)(DX), Y11
	VBROADCASTI128 (triggerTable_sieve+96)(DX), Y12
	VBROADCASTI128 (triggerTable_sieve+112)(DX), Y13
	MOVL           $15, AX
	VMOVD          AX, X5
	VPBROADCASTB   X5, Y5
	VPCMPEQB       Y4, Y4, Y4
	MOVQ           $-const_sieveWidth, AX
	MOVB           $0, found+32(FP)

round:
	ADDQ      $const_sieveWidth, AX
	CMPQ      AX, DI
	JGT       done
	LEAQ      (SI)(AX*1), R9
	VPXOR     Y0, Y0, Y0
	RULE_OUT(0, Y6, Y7)
	RULE_OUT(1, Y8, Y9)
	RULE_OUT(2, Y10, Y11)
	RULE_OUT(3, Y12, Y13)
	VPCMPEQB  Y0, Y4, Y0
	VPMOVMSKB Y0, BX
	NOTL      BX // the places that have a bucket left

	// A branch on how many they are would mostly be foretold wrongly, so three are tried in any case.
places:
	TRY_PLACE
	TRY_PLACE
	TRY_PLACE
	TESTL BX, BX
	JNZ places
	JMP round

slotted:
	ADDQ CX, AX
	MOVB $1, found+32(FP)

done:
	MOVQ AX, at+24(FP)
	VZEROUPPER
	RET

#include "textflag.h"

TEXT ·replaceClock(SB), NOSPLIT, $0
	MOVQ runtime·vdsoClockgettimeSym(SB), AX
	MOVQ AX, ·kernelClock(SB)
	LEAQ ·skewedClock(SB), AX
	MOVQ AX, runtime·vdsoClockgettimeSym(SB)
	RET

// skewedClock is called as C is, with a clock's number in DI and a timespec at SI.
TEXT ·skewedClock(SB), NOSPLIT|NOFRAME, $0
	MOVQ  ·kernelClock(SB), AX
	TESTL DI, DI // CLOCK_REALTIME
	JEQ   wall
	JMP   AX

wall:
	PUSHQ   SI
	CALL    AX
	POPQ    SI
	MOVQ    ·hoursAhead(SB), CX
	MOVBQSX (CX), CX
	IMULQ   $3600, CX
	ADDQ    CX, (SI)
	RET

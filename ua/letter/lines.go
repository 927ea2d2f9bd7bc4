package letter

import (
	"io"

	"example.org/ums/ua/letter/internal/transcode"
)

// CRLF gives r with a CR before each LF that lacks one. Nothing else changes.
func CRLF(r io.Reader) io.Reader { return transcode.CRLF(r) }

// StrictCRLF gives r with CR and LF only as a pair, and with a pair at its end
// unless it is empty (RFC 5321 section 2.3.8). Every relay then sees the same
// lines, so none can be smuggled past one, and none changes what was signed.
func StrictCRLF(r io.Reader) io.Reader {
	inLine := false
	endLastLine := func(dst, src []byte, atEnd bool) ([]byte, int) {
		if dst = append(dst, src...); len(src) > 0 {
			inLine = src[len(src)-1] != '\n'
		}
		if atEnd && inLine {
			dst = append(dst, '\n')
		}
		return dst, len(src)
	}
	return CRLF(transcode.Filter(transcode.LF(r), endLastLine))
}

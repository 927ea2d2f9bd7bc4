package transcode

import (
	"bytes"
	"encoding/base64"
	"io"
	"mime/quotedprintable"
	"testing"
	"testing/iotest"

	"example.org/ums/internal/check"
)

// Decoding never makes more than it is given, and undoes the standard library's
// encoders, however the input is cut into reads.
func FuzzEncodings(f *testing.F) {
	for _, seed := range []string{"", "YQ==Yg\r\n!Y", "a=\r\n=4=41 \n=", "\x00\xff \r\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var quoted bytes.Buffer
		quoter := quotedprintable.NewWriter(&quoted)
		quoter.Binary = true
		check.Must(quoter.Write(data))(t)
		check.OK(t, quoter.Close())
		undoes := func(decode func(io.Reader) io.Reader, encoded []byte) {
			read := func(r io.Reader) string { return string(check.Must(io.ReadAll(decode(r)))(t)) }
			check.Equal(t, "it grew", len(read(bytes.NewReader(data))) > len(data), false)
			check.Equal(t, "whole", read(bytes.NewReader(encoded)), string(data))
			check.Equal(t, "by the byte", read(iotest.OneByteReader(bytes.NewReader(encoded))), string(data))
		}
		undoes(FromBase64, base64.StdEncoding.AppendEncode(nil, data))
		undoes(FromQuotedPrintable, quoted.Bytes())
	})
}

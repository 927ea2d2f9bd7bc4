package smtpd

import (
	"bufio"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

// A message ends at its own dot and nowhere else, however it is cut into reads.
func FuzzDotted(f *testing.F) {
	for _, seed := range []string{"", ".", "a\r", "a\n.\nb", "\r\n.\r\n..\r\n", "\n..\r.\r"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, message string) {
		message += "\r\n"
		sent := strings.ReplaceAll("\n"+message, "\n.", "\n..")[1:] + ".\r\nQUIT"
		for _, cut := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader} {
			in := bufio.NewReaderSize(cut(strings.NewReader(sent)), 16)
			got, err := io.ReadAll(iotest.HalfReader(newDotted(in)))
			if rest, _ := io.ReadAll(in); err != nil || string(got) != message || string(rest) != "QUIT" {
				t.Errorf("read %q and left %q: %v", got, rest, err)
			}
		}
	})
}

package recode

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

const (
	binary  = "Content-Transfer-Encoding: binary\r\n\r\n"
	encoded = "Content-Transfer-Encoding: base64\r\n\r\n"
	outer   = "Content-Type: multipart/mixed; boundary=a\r\n" + binary + "--a\r\n"
	inner   = "Content-Type: message/rfc822\r\n\r\nContent-Type: multipart/mixed; boundary=\"a b\"\r\n\r\n--a b\r\n"
)

func recode(t *testing.T, mail string) string {
	t.Helper()
	data, err := io.ReadAll(Binary(iotest.HalfReader(strings.NewReader(mail))))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestOnlyBinaryPartsChange(t *testing.T) {
	for given, want := range map[string]string{
		"A: b\r\n" + binary + "\x00\r\n":                               "A: b\r\n" + encoded + "AA0K\r\n",
		outer + binary + "\x00\r\n--a\r\n\r\n" + binary + "--a--\r\nx": outer + encoded + "AA==\r\n--a\r\n\r\n" + binary + "--a--\r\nx",
		outer + inner + binary + "--ab\r\n--a--\r\n--a\r\n" + binary:   outer + inner + encoded + "LS1hYg==\r\n--a--\r\n--a\r\n" + binary,
	} {
		if got := recode(t, given); got != want {
			t.Errorf("%q becomes %q, want %q", given, got, want)
		}
	}
}

func TestAFailureIsPassedOn(t *testing.T) {
	broken := io.MultiReader(strings.NewReader(binary+"abc"), iotest.ErrReader(io.ErrClosedPipe))
	if _, err := io.ReadAll(Binary(broken)); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("it ends with %v", err)
	}
}

func FuzzNothingIsLost(f *testing.F) {
	f.Add(outer + inner + "text")
	f.Add(strings.Repeat("\x00\r\n\r", 3000))
	f.Add(strings.Repeat("x", 4095))
	f.Add(strings.Repeat("y", 56))
	f.Fuzz(func(t *testing.T, data string) {
		if got := recode(t, data); got != data && !strings.Contains(strings.ToLower(data), "binary") {
			t.Errorf("%q becomes %q", data, got)
		}
		if strings.Contains(data, "--a") {
			return
		}
		const end = "\r\n--a--\r\n"
		body := strings.TrimSuffix(strings.TrimPrefix(recode(t, outer+binary+data+end), outer+encoded), end[2:])
		if got, err := base64.StdEncoding.DecodeString(body); err != nil || !bytes.Equal(got, []byte(data)) {
			t.Errorf("%q becomes %q", data, body)
		}
	})
}

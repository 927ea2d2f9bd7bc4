package uatest

import (
	"bytes"
	"io"
	"math/rand/v2"

	"example.org/ums/ua/letter"
)

// FromAlice is a short mail with a complete header.
const FromAlice = "From: Alice <alice@a.example>\r\nDate: Fri, 1 Jan 2027 10:00:00 +0100\r\nMessage-ID: <1@a.example>\r\nSubject: Plans\r\n\r\nNoon?\r\n"

// About returns a short mail from carol@c.example.
func About(subject string) string {
	return "From: Carol <carol@c.example>\r\nSubject: " + subject + "\r\n\r\nAbout " + subject + "\r\n"
}

// Noise returns bytes that do not compress, the same ones for the same size.
func Noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data) // It cannot fail.
	return data
}

// Attach makes a draft's only attachment.
func Attach(name string, data []byte) []letter.Attachment {
	return []letter.Attachment{{Name: name, Open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }}}
}

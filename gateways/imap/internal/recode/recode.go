// Package recode puts the binary parts of a message in base64.
//
// A client may append such parts in a literal8, but no literal could take them
// to a client that asks for BODY, nor could SMTP forward them. RFC 3516 section
// 4.4 therefore lets a server change their encoding. Nothing else is changed.
package recode

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"mime"
	"slices"
	"strings"

	"example.org/ums/ua/letter"
)

const (
	// A part that lies deeper, or has a longer header, is left as it is.
	maxDepth  = 32
	maxHeader = 1 << 20
	// lineBytes make one line of base64.
	lineBytes     = 57
	encodingField = "Content-Transfer-Encoding"
)

// Binary returns the message as it is to be stored. It holds no body in memory.
func Binary(mail io.Reader) io.Reader { return &recoder{in: bufio.NewReader(mail), inHeader: true} }

type recoder struct {
	in  *bufio.Reader
	out bytes.Buffer
	err error
	// boundaries are those of the multiparts around the current part.
	boundaries []string
	// midLine says that the last piece read did not end its line.
	midLine, inHeader, inBinary bool
	// held is the header so far, or what is yet to be encoded.
	held []byte
}

func (r *recoder) Read(p []byte) (int, error) {
	for r.out.Len() < len(p) && r.err == nil {
		r.step()
	}
	if r.out.Len() == 0 {
		return 0, r.err
	}
	return r.out.Read(p)
}

// step deals with one line, or as much of it as fits the buffer.
func (r *recoder) step() {
	piece, err := r.in.ReadSlice('\n')
	whole := !r.midLine
	if r.midLine = errors.Is(err, bufio.ErrBufferFull); !r.midLine {
		r.err = err
	}
	whole = whole && !r.midLine
	switch {
	case whole && r.delimit(piece):
	case r.inHeader:
		if r.held = append(r.held, piece...); whole && len(trimEnd(piece)) == 0 {
			r.endHeader()
		} else if len(r.held) > maxHeader {
			r.endPart()
		}
	case r.inBinary:
		r.held = append(r.held, piece...)
		r.encode(lineBytes + len("\r\n")) // The last line end may be a delimiter's.
	default:
		r.out.Write(piece)
	}
	if r.err != nil {
		r.endPart()
	}
}

// delimit deals with a line if it is a delimiter (RFC 2046 section 5.1.1).
func (r *recoder) delimit(line []byte) bool {
	marked, ok := bytes.CutPrefix(line, []byte("--"))
	if !ok {
		return false
	}
	text := strings.TrimRight(string(marked), " \t\r\n")
	for depth, boundary := range slices.Backward(r.boundaries) {
		if text != boundary && text != boundary+"--" {
			continue
		}
		if r.inBinary {
			r.held = trimEnd(r.held)
		}
		r.endPart()
		r.out.Write(line)
		if r.inHeader = text == boundary; r.inHeader {
			depth++
		}
		r.boundaries = r.boundaries[:depth]
		return true
	}
	return false
}

func (r *recoder) endHeader() {
	header, rest, err := letter.ReadBlock(bytes.NewReader(r.held))
	if err != nil {
		r.endPart()
		return
	}
	given := strings.Join(header.Values("Content-Type"), "")
	kind, _, _ := strings.Cut(strings.ToLower(given), ";")
	encoding := strings.ToLower(strings.Join(header.Values(encodingField), ""))
	switch kind = strings.TrimSpace(kind); {
	case strings.HasPrefix(kind, "multipart/"):
		r.endPart()
		if _, params, _ := mime.ParseMediaType(given); params["boundary"] != "" && len(r.boundaries) < maxDepth {
			r.boundaries = append(r.boundaries, params["boundary"])
		}
	case kind == "message/rfc822" || kind == "message/global":
		r.endPart()
		r.inHeader = encoding != "base64" && encoding != "quoted-printable"
	case encoding == "binary" && header.Complete():
		header.Delete(encodingField)
		header.Append(encodingField, "base64")
		r.out.Write(header.Bytes())
		_, _ = r.out.ReadFrom(rest) // It is the empty line, from memory.
		r.held, r.inHeader, r.inBinary = nil, false, true
	default:
		r.endPart()
	}
}

// endPart writes what is held, after which bytes are copied as they come.
func (r *recoder) endPart() {
	if r.inBinary {
		r.encode(1)
	}
	r.out.Write(r.held)
	r.held, r.inHeader, r.inBinary = nil, false, false
}

// encode writes lines for as long as some number of bytes are held.
func (r *recoder) encode(least int) {
	for len(r.held) >= least {
		n := min(len(r.held), lineBytes)
		r.out.WriteString(base64.StdEncoding.EncodeToString(r.held[:n]) + "\r\n")
		r.held = r.held[n:]
	}
}

func trimEnd(line []byte) []byte {
	if line, ended := bytes.CutSuffix(line, []byte("\n")); ended {
		return bytes.TrimSuffix(line, []byte("\r"))
	}
	return line
}

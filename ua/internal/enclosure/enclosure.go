// Package enclosure finds the attachments of a message, so that any range of one
// can then be read at the cost of that range.
package enclosure

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"example.org/ums/ua/letter"
)

const (
	// Max is how many of a message's attachments are found.
	Max = 100
	// segmentSize is about how much is decoded for one read.
	segmentSize = 256 << 10
)

// File is an attachment. Its name and type are as its sender gave them.
type File struct {
	Name, MediaType string
	// Size is negative if the file's end was not reached.
	Size int64

	encoding string
	// cuts part it into segments that decode by themselves. The last is its end.
	cuts []cut
}

// cut is one place in a file, as an offset in the message and in the decoded file.
type cut struct{ encoded, decoded int64 }

// Weight returns about how many bytes of memory f takes.
func (f File) Weight() int { return 128 + len(f.Name) + len(f.MediaType) + 16*len(f.cuts) }

// Find returns the files that begin within the first limit bytes of a message, in
// order. A higher limit finds the same ones first.
func Find(mail *io.SectionReader, limit int64) ([]File, error) {
	root, err := letter.Outline(io.NewSectionReader(mail, 0, limit))
	if err != nil {
		return nil, err
	}
	var files []File
	for i, part := range attached(nil, root) {
		partial := limit < mail.Size() && part.End >= limit-lookAhead
		if i == Max || partial && part.Body >= limit {
			break
		}
		f := File{Name: cmp.Or(nameOf(part), fmt.Sprintf("part-%d", i+1)), MediaType: part.Type, Size: -1, encoding: part.Encoding}
		if !partial {
			if err := f.measure(mail, part); err != nil {
				return nil, err
			}
		}
		files = append(files, f)
	}
	return files, nil
}

// lookAhead covers what an outline may hold back of a part, to see if it is a boundary.
const lookAhead = 1 << 10

func nameOf(p *letter.Part) string { return cmp.Or(p.DispositionParams["filename"], p.Params["name"]) }

// attached appends the parts that have a name, or are not text to be read.
func attached(files []*letter.Part, p *letter.Part) []*letter.Part {
	readable := p.Encloses() || p.Type == "text/plain" || p.Type == "text/html"
	if !p.IsMultipart() && (nameOf(p) != "" || p.Disposition == "attachment" || !readable) {
		return append(files, p)
	}
	for _, inner := range p.Parts {
		files = attached(files, inner)
	}
	return files
}

func (f *File) measure(mail io.ReaderAt, part *letter.Part) error {
	at, buffer := cut{part.Body, 0}, make([]byte, min(segmentSize, part.End-part.Body))
	for f.cuts = []cut{at}; at.encoded < part.End; f.cuts = append(f.cuts, at) {
		segment := buffer[:min(segmentSize, part.End-at.encoded)]
		if n, err := mail.ReadAt(segment, at.encoded); n < len(segment) {
			return err
		}
		if at.encoded+int64(len(segment)) < part.End {
			segment = segment[:cmp.Or(wholeUnits(f.encoding, segment), len(segment))]
		}
		decoded, _ := letter.Decode(f.encoding, bytes.NewReader(segment))
		size, err := io.Copy(io.Discard, decoded)
		if err != nil {
			return err
		}
		at = cut{at.encoded + int64(len(segment)), at.decoded + size}
	}
	f.Size = at.decoded
	return nil
}

// wholeUnits returns how much of some encoded data decodes without what follows.
func wholeUnits(encoding string, data []byte) (whole int) {
	if encoding != "base64" {
		return bytes.LastIndexByte(data, '\n') + 1 // RFC 2045 section 6.7
	}
	symbols := 0 // Four make a unit, and so does padding (section 6.8).
	for _, c := range data[bytes.LastIndexByte(data, '=')+1:] {
		symbols += int(alphabet[c])
	}
	for whole = len(data); symbols%4 != 0; whole-- {
		symbols -= int(alphabet[data[whole-1]])
	}
	return whole
}

// alphabet is 1 for each symbol of base64. A decoder skips other bytes.
var alphabet = func() (table [256]uint8) {
	for _, c := range "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/" {
		table[c] = 1
	}
	return table
}()

// Open returns a file of known size, from the message in which it was found. It
// holds one segment at a time, and is not for concurrent use.
func (f File) Open(mail io.ReaderAt) *io.SectionReader {
	return io.NewSectionReader(&reader{File: f, mail: mail}, 0, f.Size)
}

type reader struct {
	File
	mail    io.ReaderAt
	start   int64 // where segment is in the decoded file
	segment bytes.Buffer
}

// ReadAt is never asked for what is beyond the file.
func (r *reader) ReadAt(p []byte, offset int64) (n int, _ error) {
	for n < len(p) {
		at := offset + int64(n)
		if at < r.start || at >= r.start+int64(r.segment.Len()) {
			if err := r.load(at); err != nil {
				return n, err
			}
		}
		n += copy(p[n:], r.segment.Bytes()[at-r.start:])
	}
	return n, nil
}

func (r *reader) load(at int64) error {
	next, _ := slices.BinarySearchFunc(r.cuts, at+1, func(c cut, offset int64) int { return cmp.Compare(c.decoded, offset) })
	from, to := r.cuts[next-1], r.cuts[next]
	encoded := make([]byte, to.encoded-from.encoded)
	if n, err := r.mail.ReadAt(encoded, from.encoded); n < len(encoded) {
		return err
	}
	r.start = from.decoded
	r.segment.Reset()
	decoded, _ := letter.Decode(r.encoding, bytes.NewReader(encoded))
	if size, err := r.segment.ReadFrom(decoded); err != nil || size != to.decoded-from.decoded {
		r.segment.Reset()
		return cmp.Or(err, errors.New("the attachment is not the one that was measured"))
	}
	return nil
}

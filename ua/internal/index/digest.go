package index

import (
	"bytes"
	"context"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"example.org/ums/internal/fold"
	"example.org/ums/ua/internal/ctxio"
	"example.org/ums/ua/letter"
)

const (
	// maxBuffered is the largest message that is fetched once, and not once for
	// its text and again for its outline.
	maxBuffered = 1 << 20
	// maxKept bounds the searched fields of a record, and its outline. What is larger is read from the message.
	maxKept = 64 << 10
)

// gistFields are what a person sees of a header, and keptFields those that can be
// searched without opening a message.
var (
	gistFields = []string{"subject", "from", "to", "cc", "bcc", "reply-to", "sender"}
	keptFields = append([]string{"message-id"}, gistFields...)
)

// record is what is kept of each indexed message.
type record struct {
	_     struct{} `cbor:",toarray"`
	Batch batchNumber
	// Fields has a line for each of keptFields, folded: "name: value". They are
	// left out if TooLong, and if the card has them but for letter case.
	Fields  string
	TooLong bool
	OnCard  bool
	Card    Card
}

// searched returns Fields, wherever they are.
func (r record) searched() string {
	if !r.OnCard {
		return r.Fields
	}
	kept := letter.PickFields(r.Card.Fields, func(name string) bool { return slices.Contains(keptFields, name) })
	return strings.ToLower(strings.ReplaceAll(string(kept), "\r", ""))
}

func (r *record) keep(fields string) {
	r.TooLong, r.OnCard = len(fields) > maxKept, true
	if r.OnCard = r.searched() == fields; !r.OnCard && !r.TooLong {
		r.Fields = fields
	}
}

// digest is what a message gives to the index.
type digest struct {
	record record
	grams  []gram
}

// scratch is the memory that reading a message needs.
type scratch struct {
	folder fold.Folder
	grams  map[gram]struct{}
	buffer []byte
}

var scratches = sync.Pool{New: func() any { return &scratch{grams: map[gram]struct{}{}} }}

// fieldLine is a field as it is searched. Folding leaves no line end in it.
func fieldLine(field letter.SearchedField) string { return fold.Text(field.Name + ": " + field.Value) }

func newDigest(ctx context.Context, mail *io.SectionReader) (d digest, err error) {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	var source io.ReaderAt = mail
	if size := int(mail.Size()); mail.Size() <= maxBuffered {
		s.buffer = slices.Grow(s.buffer[:0], size)[:size]
		if _, err := io.ReadFull(mail, s.buffer); err != nil {
			return d, err
		}
		source = bytes.NewReader(s.buffer)
	}
	open := func() io.Reader { return ctxio.Reader(ctx, io.NewSectionReader(source, 0, mail.Size())) }
	outline, err := letter.Outline(open())
	if err != nil {
		return d, err
	}
	if d.record.Card, err = newCard(source, outline); err != nil {
		return d, err
	}
	return d, d.takeText(open(), s)
}

func (d *digest) takeText(mail io.Reader, s *scratch) error {
	clear(s.grams)
	set := gramSet{grams: s.grams, zone: headerZone}
	err := letter.Search(mail, letter.Searcher{
		Header: func(header []letter.SearchedField) error {
			var kept strings.Builder
			for _, field := range header {
				line := fieldLine(field)
				set.write([]byte(line))
				if set.end(); slices.Contains(keptFields, field.Name) {
					kept.WriteString(line + "\n")
				}
			}
			d.record.keep(kept.String())
			set.zone = bodyZone
			return nil
		},
		Text: func(text io.Reader) error {
			defer set.end()
			return s.folder.Stream(text, func(folded []byte) error {
				if set.write(folded); set.full() {
					return errEnough
				}
				return nil
			})
		},
	})
	if d.grams = []gram{anything}; !set.full() {
		d.grams = slices.AppendSeq(make([]gram, 0, len(s.grams)), maps.Keys(s.grams))
	}
	return unlessEnough(err)
}

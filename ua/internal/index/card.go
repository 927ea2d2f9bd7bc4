package index

import (
	"io"
	"slices"
	"strings"

	"example.org/ums/internal/codec"
	"example.org/ums/internal/kv"
	"example.org/ums/tism"
	"example.org/ums/ua/letter"
)

// maxBrief bounds the header fields on a card.
const maxBrief = 4 << 10

// bulky begins the names of the fields that are most of a header, and in no list of mail.
var bulky = []string{
	"received", "x-received", "authentication-results", "arc-", "dkim-", "autocrypt", "face", "x-face",
	"x-ms-", "x-microsoft-", "x-forefront-", "x-google-", "x-gm-", "x-spam-report", "x-ymail",
}

// Brief reports whether cards have the fields of a name, which is in lower case.
func Brief(name string) bool {
	return name != "" && !slices.ContainsFunc(bulky, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// Card is what a list of mail needs of a message, which it then need not open.
type Card struct {
	_    struct{} `cbor:",toarray"`
	Size int64
	// Fields has the brief ones as they stand, and Blank the empty line after them. Both are
	// missing if they were too long, or the header ends in any other way.
	Fields []byte
	Blank  string
	// Encoded is the outline, which a search need not decode. It may be missing.
	Encoded []byte
}

func newCard(mail io.ReaderAt, outline *letter.Part) (c Card, err error) {
	c.Size = outline.End
	if encoded := codec.Encode(outline); len(encoded) <= maxKept {
		c.Encoded = encoded
	}
	fields, blank, err := letter.SelectFields(io.NewSectionReader(mail, 0, outline.Body), Brief)
	if len(fields) <= maxBrief && blank != "" {
		c.Fields, c.Blank = fields, blank
	}
	return c, err
}

// CardOf returns the card of a message that has been indexed.
func CardOf(tx *kv.Tx, id tism.ID) (Card, bool) {
	r, ok := records.Get(tx, id[:])
	return r.Card, ok
}

// Outline returns nil if the card has none.
func (c Card) Outline() *letter.Part {
	if outline := new(letter.Part); outline.UnmarshalCBOR(c.Encoded) == nil {
		return outline
	}
	return nil
}

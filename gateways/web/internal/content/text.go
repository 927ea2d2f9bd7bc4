package content

import (
	"io"
	"strings"

	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/ua/letter"
)

// The bounds on the text in a page, and on the parts and the source that it is made from.
const (
	maxText   = 256 << 10
	maxPieces = 100
	maxSource = 4 << 20
)

// allowance is what a page may still take of those.
type allowance struct {
	text, source int64
	pieces       int
	cut          bool
}

func newAllowance() *allowance {
	return &allowance{text: maxText, source: maxSource, pieces: maxPieces}
}

// take returns as much of a piece's text as is allowed, without any invite's secret.
func (a *allowance) take(mail io.ReaderAt, p letter.Piece) (string, error) {
	if a.cut = a.cut || a.pieces == 0; a.cut {
		return "", nil
	}
	start := *p.Part
	if !p.Encloses() {
		start.End = min(p.End, p.Body+a.source)
		a.source -= start.End - start.Body
	}
	text, err := io.ReadAll(io.LimitReader(letter.Piece{Part: &start}.Text(mail), a.text+1))
	a.pieces, a.text = a.pieces-1, a.text-int64(len(text))
	a.cut = a.text < 0 || start.End < p.End
	return page.Shown(strings.ToValidUTF8(string(text), "")), err
}

// plainText turns to the HTML if the plain alternative is blank.
func (m *message) plainText() (text string, cut bool, _ error) {
	for _, pieces := range [][]letter.Piece{m.Plain, m.Rich} {
		var all strings.Builder
		left := newAllowance()
		for _, p := range pieces {
			piece, err := left.take(m.mail, p)
			if err != nil {
				return "", false, err
			}
			if all.WriteString(piece); !strings.HasSuffix(piece, "\n") {
				all.WriteByte('\n')
			}
		}
		if strings.TrimSpace(all.String()) != "" || left.cut {
			return strings.TrimLeft(all.String(), "\n"), left.cut, nil
		}
	}
	return "", false, nil
}

// serveText serves all of the text, however long.
func serveText(v *user.Visit) error {
	m, err := askedWhole(v)
	if err != nil {
		return err
	}
	pieces := m.Plain
	if len(pieces) == 1 && pieces[0].RoughSize() <= int64(len("\r\n\r\n")) {
		pieces = m.Rich
	}
	var texts []io.Reader
	for _, p := range pieces {
		texts = append(texts, p.Text(m.mail), strings.NewReader("\n"))
	}
	return stream(v, io.MultiReader(texts...), served{mediaType: "text/plain; charset=utf-8", name: "message.txt"})
}

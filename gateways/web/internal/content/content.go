// Package content shows what is inside a message, and serves its parts.
//
// Nothing of a stranger's runs in this site's origin. Their text is escaped, their HTML
// is cleaned and then shown in a sandbox, and their files are served either as one of a
// few kinds of picture, sound and video, or as bytes to save.
package content

import (
	"embed"
	"fmt"
	"io"
	"strconv"

	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/letter"
)

//go:embed *.html
var templates embed.FS

// Add adds the pages.
func Add(site *user.Site) {
	site.Handle("GET /content/{id}", showWhole)
	site.Handle("GET /content/{id}/raw", serveRaw)
	site.Handle("GET /content/{id}/text", serveText)
	site.Handle("GET /content/{id}/html/{part}", serveHTML)
	site.Handle("GET /content/{id}/file/{part}", serveFile)
	site.Handle("GET /content/{id}/fax/{part}/{page}", serveFaxPage)
}

// message is one that the user has, with as much of its layout as is known.
type message struct {
	ua.Message
	letter.Layout
	v    *user.Visit
	mail *io.SectionReader
	// atHand says that its body has been read through once, so a part is quick to get.
	atHand bool
}

func (m *message) path() string { return "/content/" + m.ID.String() }

func (m *message) pathOf(as string, p letter.Piece) string {
	return fmt.Sprintf("%s/%s/%d", m.path(), as, p.Number)
}

func find(v *user.Visit, id tism.ID) (*message, error) {
	found, err := v.Desk.Message(id)
	return &message{Message: found, v: v}, err
}

// asked returns the message that the path names, without its layout.
func asked(v *user.Visit) (*message, error) {
	id, err := v.ID("id")
	if err != nil {
		return nil, err
	}
	return find(v, id)
}

// askedWhole adds the layout, however long that takes.
func askedWhole(v *user.Visit) (*message, error) {
	m, err := asked(v)
	if err != nil {
		return nil, err
	}
	outline, err := v.Desk.BorneOut(v.Context(), m.ID)
	if err != nil {
		return nil, err
	}
	m.Layout, m.atHand = outline.Lay(), true
	m.mail, err = v.Desk.Agent.Mail(v.Context(), m.ID)
	return m, err
}

var errNoPart = wire.NotFound.Errorf("the message has no such part")

// askedAmong returns the piece that the path names.
func askedAmong(v *user.Visit, pieces []letter.Piece) (letter.Piece, error) {
	for _, p := range pieces {
		if strconv.Itoa(p.Number) == v.R.PathValue("part") {
			return p, nil
		}
	}
	return letter.Piece{}, errNoPart
}

// askedFile returns the message and the file in it that the path names.
func askedFile(v *user.Visit) (*message, letter.Piece, error) {
	m, err := askedWhole(v)
	if err != nil {
		return nil, letter.Piece{}, err
	}
	p, err := askedAmong(v, m.Files)
	return m, p, err
}

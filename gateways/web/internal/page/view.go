package page

import (
	"bytes"
	"cmp"
	"embed"
	"html/template"
	"io/fs"
	"net/http"
	"strconv"
	"sync"

	"github.com/dustin/go-humanize"
)

//go:embed *.html
var templates embed.FS

// common parses what all templates can use, when the first page is asked for.
var common = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"icon":   icon,
		"avatar": avatar,
		"prose":  Prose,
		"size":   func(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) },
		"number": func(n int) string { return humanize.Comma(int64(n)) },
		"count":  Count,
	}).ParseFS(templates, "parts.html"))
})

// Count spells a number of things, whose name takes a plain s.
func Count(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return humanize.Comma(int64(n)) + " " + thing
}

// View draws a T.
type View[T any] struct{ parsed func() *template.Template }

// NewView returns the view that a template file draws. Further files have templates
// that it uses.
func NewView[T any](files fs.FS, file string, further ...string) View[T] {
	return View[T]{sync.OnceValue(func() *template.Template {
		return template.Must(template.Must(common().Clone()).ParseFS(files, append(further, file)...)).Lookup(file)
	})}
}

// Draw returns the view as a part for another.
func (view View[T]) Draw(data T) (template.HTML, error) {
	var drawn bytes.Buffer
	if err := view.parsed().Execute(&drawn, data); err != nil {
		return "", fault{err}
	}
	return template.HTML(drawn.String()), nil
}

// Head is what a page says of itself.
type Head struct {
	Title string
	// Within is the link of the sidebar that leads here. If empty, it is the page's own address.
	Within string
	// Status is 200 if zero.
	Status int
}

type layout struct {
	Head
	Sidebar *Sidebar
	Main    template.HTML
	Note    Note
	Theme   string
	Assets  assets
}

var layoutView = NewView[layout](templates, "layout.html")

// Show answers a visit with a whole page that has the view as its main part.
func (view View[T]) Show(v *Visit, head Head, data T) (err error) {
	whole := layout{Head: head, Theme: string(v.Theme()), Assets: loadAssets()}
	if whole.Main, err = view.Draw(data); err != nil {
		return err
	}
	if v.Sidebar != nil {
		sidebar, err := v.Sidebar()
		if err != nil {
			return err
		}
		sidebar.mark(cmp.Or(head.Within, v.Here()))
		whole.Sidebar = &sidebar
	}
	if v.Notes != nil && !v.Refreshing() {
		whole.Note = v.Notes.take()
	}
	return layoutView.Send(v, cmp.Or(head.Status, http.StatusOK), whole)
}

// Send answers a visit with the view alone, for the script to put somewhere.
func (view View[T]) Send(v *Visit, status int, data T) error {
	drawn, err := view.Draw(data)
	if err != nil {
		return err
	}
	v.W.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.W.Header().Set("Content-Length", strconv.Itoa(len(drawn)))
	v.W.WriteHeader(status)
	_, _ = v.W.Write([]byte(drawn)) // Nobody is left to tell.
	return nil
}

package atom

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"time"

	"example.org/ums/keys"
	"example.org/ums/target"
)

var (
	//go:embed pages.html
	markup string
	//go:embed pages.css
	style string

	templates = template.Must(template.New("").Funcs(template.FuncMap{"style": func() template.CSS { return template.CSS(style) }}).Parse(markup))
	styleHash = sha256.Sum256([]byte(style))
	// pagePolicy allows the one style sheet, and nothing else.
	pagePolicy = "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(styleHash[:]) +
		"'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)

// sheet is what a page is made from.
type sheet struct {
	publication
	Articles []article
	// Older is the address of the next page, and Later says that this is not the first.
	Older string
	Later bool
}

// here has paths for addresses, so that pages work under any of the server's names.
func (p publication) here() publication { return publication{p.Publication, At("", p.Name)} }

func (s *server) moved(_ context.Context, _ *http.Request, p publication) (http.HandlerFunc, error) {
	return http.RedirectHandler(p.here().Home, http.StatusMovedPermanently).ServeHTTP, nil
}

// leaf returns the posts that a request asks for, and the next page of a list or feed.
func (p publication) leaf(ctx context.Context, r *http.Request, of string) (sheet, error) {
	before, err := start(r)
	if err != nil {
		return sheet{}, err
	}
	page, err := p.Page(ctx, before)
	made := sheet{publication: p, Later: before != target.EntryID{}}
	for _, post := range page.Posts {
		made.Articles = append(made.Articles, p.article(post))
	}
	if page.Older != (target.EntryID{}) {
		made.Older = below(of, page.Older)
	}
	return made, err
}

func (s *server) list(ctx context.Context, r *http.Request, p publication) (http.HandlerFunc, error) {
	p = p.here()
	made, err := p.leaf(ctx, r, p.Home)
	if err != nil {
		return nil, err
	}
	return s.page("list", made)
}

func (s *server) post(ctx context.Context, r *http.Request, p publication) (http.HandlerFunc, error) {
	id, err := parseID(r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	post, err := p.Post(ctx, id)
	if err != nil {
		return nil, err
	}
	shown := p.here().article(post)
	if post.Partial && !post.Away {
		shown.Note = "This post is large, and may have more attachments. Load the page again in a minute."
	}
	return s.page("post", sheet{publication: p.here(), Articles: []article{shown}})
}

func (s *server) page(name string, made sheet) (http.HandlerFunc, error) {
	var page bytes.Buffer
	err := templates.ExecuteTemplate(&page, name, made)
	return s.document("text/html; charset=utf-8", page.Bytes()), err
}

// document has an entity tag and no date, since taking a post back changes a page and
// makes it no newer (RFC 9110 section 8.8).
func (s *server) document(mediaType string, content []byte) http.HandlerFunc {
	const sendPatience = time.Minute
	tag := `"` + keys.Sum("entity tag", content).String() + `"`
	return func(w http.ResponseWriter, r *http.Request) {
		release, ok := s.unsent.Take(readerOf(r), len(content))
		if !ok {
			busy(w)
			return
		}
		defer release()
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(sendPatience)) // A writer without deadlines needs none.
		w.Header().Set("Content-Type", mediaType)
		w.Header().Set("ETag", tag)
		serve(w, r, bytes.NewReader(content))
	}
}

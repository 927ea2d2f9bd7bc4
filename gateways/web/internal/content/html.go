package content

import (
	"fmt"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"example.org/ums/gateways/web/internal/content/safehtml"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/ua/letter"
)

// maxFrames bounds the HTML parts that are shown as such. Each has a frame of its own,
// so that an enclosed message cannot restyle the one around it.
const maxFrames = 8

// sandbox allows no script and no form. The origin is kept so that the page can measure
// the frame, and the frame load its enclosed pictures. A link opens an ordinary tab.
const sandbox = "allow-same-origin allow-popups allow-popups-to-escape-sandbox"

// framePolicy takes further sources of pictures.
const framePolicy = "sandbox " + sandbox + "; default-src 'none'; style-src 'unsafe-inline'; form-action 'none'; base-uri 'none'; " +
	"frame-ancestors 'self'; img-src 'self' data:"

// passage is either some text or a frame.
type passage struct {
	Text  string
	Frame *frame
}

type frame struct {
	ID, URL, Sandbox string
	traits
}

// traits are what a page must know of some HTML.
type traits struct {
	Remote, Designed, Cut bool
	// pictures has the numbers of the parts that it shows.
	pictures []int
}

var knownTraits memo[traits]

// richText returns the passages, and the numbers of the pictures that they show.
func (m *message) richText() (all []passage, shown []int, cut bool, _ error) {
	left, frames := newAllowance(), 0
	for _, p := range m.Rich {
		if !p.IsHTML() || frames == maxFrames {
			text, err := left.take(m.mail, p)
			if err != nil {
				return nil, nil, false, err
			} else if strings.TrimSpace(text) != "" {
				all = append(all, passage{Text: strings.TrimLeft(text, "\n")})
			}
			continue
		}
		t, err := knownTraits.of(m, p, func() (traits, error) {
			d, pictures, err := m.clean(p, false)
			return traits{d.Remote, d.Designed, d.Cut, pictures}, err
		})
		if err != nil {
			return nil, nil, false, err
		}
		all = append(all, passage{Frame: &frame{fmt.Sprintf("frame-%s-%d", m.ID, p.Number), m.pathOf("html", p), sandbox, t}})
		frames, shown, cut = frames+1, append(shown, t.pictures...), cut || t.Cut
	}
	return all, shown, cut || left.cut, nil
}

// clean returns a part's document, and the numbers of the pictures that it shows.
func (m *message) clean(p letter.Piece, remote bool) (_ safehtml.Document, shown []int, _ error) {
	pictures := map[string]letter.Piece{}
	for _, each := range slices.Backward(m.Files[:min(len(m.Files), maxFiles)]) {
		if each.ID != "" && formatOf(each).kind == picture {
			pictures[strings.ToLower(strings.Trim(each.ID, "<> "))] = each
		}
	}
	enclosed := func(contentID string) string {
		found, ok := pictures[strings.ToLower(contentID)]
		if !ok {
			return ""
		} else if !slices.Contains(shown, found.Number) {
			shown = append(shown, found.Number)
		}
		return m.pathOf("file", found)
	}
	d, err := safehtml.Clean(p.Source(m.mail), safehtml.Pictures{Enclosed: enclosed, Remote: remote, Own: m.v.R.Host})
	return d, shown, err
}

type document struct {
	Designed bool
	Style    template.CSS
	Body     template.HTML
}

var documentView = page.NewView[document](templates, "document.html")

// serveHTML serves what a frame shows.
func serveHTML(v *user.Visit) error {
	m, err := askedWhole(v)
	if err != nil {
		return err
	}
	p, err := askedAmong(v, m.Rich)
	if err != nil || !p.IsHTML() {
		return errNoPart
	}
	// Only the button leads here in a frame. A link that someone has sent opens a tab.
	remote := v.Field("images") != "" && v.R.Header.Get("Sec-Fetch-Dest") != "document"
	d, _, err := m.clean(p, remote)
	if err != nil {
		return err
	}
	policy := framePolicy
	if remote {
		policy += " http: https:"
	}
	header := v.W.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-DNS-Prefetch-Control", "off")
	return documentView.Send(v.Visit, http.StatusOK, document{d.Designed, template.CSS(d.Style), template.HTML(page.Shown(d.Body))})
}

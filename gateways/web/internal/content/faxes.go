package content

import (
	"bytes"
	"context"
	"fmt"
	"image/png"
	"io"
	"net/http"
	"strconv"

	"example.org/ums/gateways/web/internal/content/fax"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/ua/letter"
)

// faxView is a TIFF file, as a page shows it.
type faxView struct {
	Pages []faxPage
	// More says that it has too many to show, and Trouble why it shows none.
	More    bool
	Trouble string
	// Waiting is the page that fetches it, if that is yet to be done.
	Waiting string
}

type faxPage struct {
	URL                   string
	Number, Width, Height int
	Trouble               string
}

var knownFaxes memo[faxView]

// faxDesks bounds the faxes that are in memory at once, for all users together.
var faxDesks = make(chan struct{}, 2)

// withFax lends a whole file, or one byte more than package fax takes.
func (m *message) withFax(ctx context.Context, p letter.Piece, use func(file []byte) error) error {
	select {
	case faxDesks <- struct{}{}:
		defer func() { <-faxDesks }()
	case <-ctx.Done():
		return ctx.Err()
	}
	file, err := io.ReadAll(io.LimitReader(p.Content(m.mail), fax.MaxSize+1))
	if err != nil {
		return err
	}
	return use(file)
}

func (m *message) faxView(p letter.Piece) faxView {
	if p.RoughSize() > fax.MaxSize {
		return faxView{Trouble: fax.ErrLarge.Error()}
	} else if !m.atHand {
		return faxView{Waiting: m.path()}
	}
	ctx, stop := m.patiently()
	defer stop()
	view, err := knownFaxes.of(m, p, func() (view faxView, _ error) {
		err := m.withFax(ctx, p, func(file []byte) error {
			view = viewOf(file, m.pathOf("fax", p))
			return nil
		})
		return view, err
	})
	if err != nil {
		return faxView{Waiting: m.path()}
	}
	return view
}

func viewOf(file []byte, path string) faxView {
	all, more, err := fax.Pages(file)
	if err != nil {
		return faxView{Trouble: err.Error()}
	}
	view := faxView{More: more}
	for i, each := range all {
		shown := faxPage{URL: fmt.Sprintf("%s/%d", path, i+1), Number: i + 1, Width: each.Width, Height: each.Height}
		if each.Err != nil {
			shown.Trouble = each.Err.Error()
		}
		view.Pages = append(view.Pages, shown)
	}
	return view
}

// serveFaxPage serves one as a picture.
func serveFaxPage(v *user.Visit) error {
	m, p, err := askedFile(v)
	if err != nil {
		return err
	}
	number, _ := strconv.Atoi(v.R.PathValue("page")) // There is no page zero.
	var drawn bytes.Buffer
	err = m.withFax(v.Context(), p, func(file []byte) error {
		all, _, _ := fax.Pages(file) // Nor has what is no fax any page.
		if number < 1 || number > len(all) {
			return errNoPart
		}
		dots, err := all[number-1].Decode()
		if err != nil {
			return page.Refusef(http.StatusUnprocessableEntity, "this page cannot be shown: %v; download the file instead", err)
		}
		return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&drawn, dots)
	})
	if err != nil {
		return err
	}
	return stream(v, &drawn, served{"image/png", fmt.Sprintf("page-%d.png", number), int64(drawn.Len())})
}

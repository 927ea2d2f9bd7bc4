package compose

import (
	"cmp"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"strconv"
	"strings"
	"time"

	"example.org/ums/gateways/web/internal/compose/drafts"
	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/ua"
)

// submit does what a button of the form says. Without scripts, a failure shows the form again.
func (v visit) submit() error {
	d, parted, err := v.take()
	if err == nil {
		err = v.do(d, parted)
	}
	if err == nil || v.Scripted() || !v.R.Form.Has("text") || v.Context().Err() != nil {
		return err
	}
	return v.again(d.Key, page.Explain(err), page.Status(err))
}

func (v visit) do(d drafts.Draft, parted drafts.Parting) error {
	action, file, _ := strings.Cut(v.Field("do"), " ")
	switch {
	case d.End != nil:
		return v.Done(d.End.Next, d.End.Note)
	case action == "discard":
		end, err := v.drafts.Finish(v.Context(), d.Key, func(drafts.Draft) (drafts.End, error) {
			return drafts.End{Next: cmp.Or(v.cameFrom(), link.Home), Note: "The draft has been discarded."}, nil
		})
		if err != nil {
			return err
		}
		return v.Done(end.Next, end.Note)
	case parted == drafts.SentAlready:
		return page.Refusef(http.StatusConflict, "%s", partings[parted])
	case action == "send":
		return v.send(d.Key)
	case action == "close":
		if _, err := v.drafts.File(v.Context(), d.Key); err != nil {
			return err
		}
		return v.Done(cmp.Or(v.cameFrom(), link.Folder(ua.Drafts)), "Saved in Drafts.")
	case action == "remove":
		key, err := drafts.ParseKey(file)
		if err == nil {
			_, err = v.drafts.Detach(d.Key, key)
		}
		if err != nil {
			return err
		}
	}
	return v.again(d.Key, partings[parted], http.StatusOK)
}

// again shows the form as it was sent, with its routes. A draft that could not be saved has no key.
func (v visit) again(key drafts.Key, refusal string, status int) error {
	c := composer{Refusal: refusal}
	if c.Draft, _ = v.drafts.Get(cmp.Or(key, v.formKey())); c.Key == "" || c.End != nil {
		c.Draft = drafts.Draft{Key: drafts.NewKey()}
	} else if key == "" && c.Stamp.String() != v.Field("base") {
		c.Stamp = drafts.Stamp{} // The page has not seen that edit, and must not overwrite it.
	} else if key != "" && time.Now().After(c.Due()) {
		// No script will ask for this, and the user may never press another button.
		_, _ = v.drafts.File(v.Context(), key) // If it fails, a new message's page leads to the draft.
	}
	c.Fields = v.fields()
	c.Routes, _ = v.lookUp(c.Fields) // Send says what is wrong.
	return v.draw(c, status)
}

func (v visit) formKey() drafts.Key {
	key, err := drafts.ParseKey(v.Field("key"))
	if err != nil {
		return drafts.NewKey()
	}
	return key
}

// take saves the form. One that a browser has sent by itself may have files, after its fields.
func (v visit) take() (d drafts.Draft, parted drafts.Parting, err error) {
	parts, err := v.R.MultipartReader()
	if err != nil {
		return v.save()
	}
	const maxParts, maxFields = 3 * ua.MaxRecipients, 10 << 20
	v.R.Form.Del("to") // The field takes the place of the query's.
	room, left := int64(maxFields), v.R.ContentLength
	for i := range maxParts {
		part, err := parts.NextRawPart()
		switch whole := err == io.EOF; { //nolint:errorlint // A form that is cut short wraps it.
		case whole && d.Key == "":
			return v.save()
		case whole:
			return d, parted, nil
		case err != nil:
			return d, parted, page.Refusef(http.StatusBadRequest, "the form did not arrive whole; try again")
		case part.FileName() == "":
			value, err := io.ReadAll(io.LimitReader(part, room+1))
			if room -= int64(len(value)); err != nil || room < 0 {
				return d, parted, cmp.Or(err, errLongForm)
			}
			left -= int64(len(value))
			v.R.Form.Add(part.FormName(), string(value))
			continue
		case d.Key == "":
			if d, parted, err = v.save(); err != nil {
				return drafts.Draft{}, parted, err
			}
		}
		if left, err = v.attach(d.Key, i, part, left); err != nil {
			return d, parted, err
		}
	}
	return d, parted, errLongForm
}

var errLongForm = page.Refusef(http.StatusRequestEntityTooLarge, "the form is too long; attach a long text as a file")

// attach takes a file in a form of which some bytes are left, and returns how many then are.
func (v visit) attach(key drafts.Key, index int, part *multipart.Part, left int64) (int64, error) {
	if left < 0 {
		return left, errors.New("a form with files must state its length")
	}
	// A form that is posted again has the same keys, and adds nothing.
	f := drafts.File{Key: drafts.KeyOf(v.Field("tab"), strconv.Itoa(index), part.FileName()), Name: part.FileName(), MediaType: part.Header.Get("Content-Type"), Size: left}
	v.R.Form.Add("file", string(f.Key))
	d, err := v.drafts.Attach(key, f, part)
	for _, attached := range d.Files {
		if attached.Key == f.Key {
			left -= attached.Size
		}
	}
	return left, err
}

package compose

import (
	"encoding/json"
	"errors"
	"html/template"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"example.org/ums/gateways/web/internal/compose/drafts"
	"example.org/ums/gateways/web/internal/page"
)

var partings = map[drafts.Parting]string{
	drafts.ChangedElsewhere: "This draft was changed in another tab, so what you have here is now a draft of its own.",
	drafts.SentAlready:      "An earlier form of this message has been sent. What you have here is now a new draft.",
}

func (v visit) fields() drafts.Fields {
	line := func(name string) string { return strings.ReplaceAll(v.Text(name), "\r", "") }
	return drafts.Fields{To: line("to"), Cc: line("cc"), Bcc: line("bcc"), Subject: strings.ReplaceAll(line("subject"), "\n", " "), Text: v.Text("text")}
}

// keys returns those of the draft and of the page.
func (v visit) keys() (key, tab drafts.Key, err error) {
	if key, err = drafts.ParseKey(v.Field("key")); err == nil {
		tab, err = drafts.ParseKey(v.Field("tab"))
	}
	return key, tab, err
}

// save keeps the form's fields.
func (v visit) save() (d drafts.Draft, parted drafts.Parting, err error) {
	e := drafts.Edit{Fields: v.fields(), Base: v.Field("base")}
	e.Stamp.Count, _ = strconv.Atoi(v.Field("count")) // Only the script counts.
	if e.Key, e.Stamp.Tab, err = v.keys(); err != nil {
		return d, parted, err
	}
	if d, parted, err = v.drafts.Save(e); !errors.Is(err, drafts.ErrNone) {
		return d, parted, err
	}
	if err := v.create(e); err != nil {
		return d, parted, err
	}
	if d, err = v.drafts.Get(e.Key); err == nil && d.Stamp == (drafts.Stamp{}) {
		e.Base = d.Stamp.String() // It has just been made of the message that the page last had.
	}
	return v.drafts.Save(e)
}

func (v visit) autosave() error {
	d, parted, err := v.save()
	if file, unfit := drafts.ParseKey(v.Field("remove")); err == nil && unfit == nil {
		d, err = v.drafts.Detach(d.Key, file)
	}
	if err == nil && v.Field("leaving") != "" {
		d, err = v.drafts.File(v.Context(), d.Key)
	}
	if err != nil {
		return err
	}
	return v.report(d, partings[parted])
}

func (v visit) file() error {
	key, tab, err := v.keys()
	if err != nil {
		return err
	}
	d, err := v.drafts.File(v.Context(), v.drafts.Resolve(key, tab))
	if err != nil {
		return err
	}
	return v.report(d, "")
}

// upload takes one file as the whole body. Its name is in the header, which no log has.
func (v visit) upload() error {
	key, tab, err := v.keys()
	if err != nil {
		return err
	}
	name, err := url.PathUnescape(v.R.Header.Get("Ums-Name"))
	if err != nil || v.R.ContentLength < 0 {
		return page.Refusef(http.StatusBadRequest, "an upload must state its name and its length")
	}
	f := drafts.File{Key: drafts.NewKey(), Name: name, MediaType: v.R.Header.Get("Ums-Type"), Size: v.R.ContentLength}
	d, err := v.drafts.Attach(v.drafts.Resolve(key, tab), f, v.R.Body)
	if err != nil {
		return err
	}
	return v.report(d, "")
}

var filesView = page.NewView[[]drafts.File](templates, "files.html")

// report tells the script how a draft stands.
func (v visit) report(d drafts.Draft, note string) (err error) {
	state := struct {
		Key   drafts.Key    `json:"key"`
		Files template.HTML `json:"files"`
		// Room is for more files, in bytes.
		Room int64  `json:"room"`
		Note string `json:"note"`
		// Due is in how many milliseconds it should be filed, if it is Unfiled.
		Unfiled bool  `json:"unfiled"`
		Due     int64 `json:"due"`
		Ended   bool  `json:"ended"`
		// Filed is its message in Drafts, from which the page goes on if the working copy has made way.
		Filed string `json:"filed"`
	}{d.Key, "", drafts.MaxAttached - d.Size(), note, d.Unfiled(), max(time.Until(d.Due()).Milliseconds(), 0), d.End != nil, ""}
	if len(d.Copies) > 0 {
		state.Filed = d.Current().String()
	}
	if state.Files, err = filesView.Draw(d.Files); err != nil {
		return err
	}
	v.W.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(v.W).Encode(state) // Nobody is left to tell.
	return nil
}

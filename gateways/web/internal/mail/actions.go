package mail

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

// patience is how long an action waits for a server.
const patience = 20 * time.Second

// selection is what a form acts on: the messages of some threads, as their page listed
// them, in one folder. Whatever has come since is left alone.
type selection struct {
	in      ua.Folder
	threads [][]tism.ID
}

func spellIDs(ids []tism.ID) string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = id.String()
	}
	return strings.Join(texts, " ")
}

func readSelection(v *user.Visit) (selection, error) {
	s := selection{in: ua.Folder(v.Field("in"))}
	for _, value := range v.R.Form["ids"] {
		var thread []tism.ID
		for text := range strings.FieldsSeq(value) {
			id, err := tism.ParseID(text)
			if err != nil {
				return s, page.Refusef(http.StatusBadRequest, "the form names no message; load the page again")
			}
			thread = append(thread, id)
		}
		if len(thread) > 0 {
			s.threads = append(s.threads, thread)
		}
	}
	if len(s.threads) == 0 {
		return s, page.Refusef(http.StatusUnprocessableEntity, "tick at least one message first")
	}
	return s, nil
}

func (s selection) all() []tism.ID { return slices.Concat(s.threads...) }

func (s selection) latest() (ids []tism.ID) {
	for _, thread := range s.threads {
		ids = append(ids, thread[len(thread)-1])
	}
	return ids
}

// action changes a selection, and says what it has done.
type action func(*user.Visit, selection) (page.Note, error)

var actions = map[string]action{
	"archive": moveTo(ua.Archive),
	"junk":    moveTo(ua.Junk),
	"delete":  moveTo(ua.Trash),
	"move":    func(v *user.Visit, s selection) (page.Note, error) { return moveTo(ua.Folder(v.Field("to")))(v, s) },
	"destroy": func(v *user.Visit, s selection) (page.Note, error) {
		return page.Note{Text: page.Count(len(s.all()), "message") + " deleted for good."}, v.Desk.RemoveFrom(ua.Trash, s.all()...)
	},
	"read":   flag(ua.Seen, true, selection.all, "Marked as read."),
	"unread": flag(ua.Seen, false, selection.latest, "Marked as unread."),
	"star":   star,
	"unstar": unstar,
	"stars":  turnStars,
}

var star, unstar = flag(ua.Flagged, true, selection.latest, ""), flag(ua.Flagged, false, selection.all, "")

func moveTo(to ua.Folder) action {
	return func(v *user.Visit, s selection) (page.Note, error) {
		title, _ := user.FolderTitle(to)
		note := page.Note{Text: fmt.Sprintf("%s moved to %s.", page.Count(len(s.all()), "message"), title)}
		if (tools{In: s.in}).Files() {
			note.Undo = tools{In: to, Back: v.Back(link.Folder(s.in))}.Do("move")
			note.Fields = url.Values{"to": {string(s.in)}, "ids": {spellIDs(s.all())}}
		}
		return note, v.Desk.MoveFrom(v.Context(), s.in, to, s.all()...)
	}
}

func flag(f ua.Flag, on bool, which func(selection) []tism.ID, note string) action {
	return func(v *user.Visit, s selection) (page.Note, error) {
		return page.Note{Text: note}, v.Desk.SetFlag(f, on, which(s)...)
	}
}

// turnStars stars a selection, unless each of its threads has a star: then it takes those away.
func turnStars(v *user.Visit, s selection) (page.Note, error) {
	for _, thread := range s.threads {
		rows, err := v.Desk.Describe(thread...)
		if err != nil {
			return page.Note{}, err
		} else if !slices.ContainsFunc(rows, func(r ua.Row) bool { return r.Has(ua.Flagged) }) {
			return star(v, s)
		}
	}
	return unstar(v, s)
}

func (act action) serve(v *user.Visit) error {
	s, err := readSelection(v)
	if err != nil {
		return err
	}
	note, err := act(v, s)
	if err != nil {
		return err
	}
	return v.DoneWith(v.Back(link.Folder(cmp.Or(s.in, ua.Inbox))), note)
}

// tools is what the buttons that act on a selection need.
type tools struct {
	In   ua.Folder
	Back string
	// Others are where it can be moved.
	Others []destination
}

type destination struct {
	Name        ua.Folder
	Title, Icon string
}

func newTools(v *user.Visit, in ua.Folder, back string) (tools, error) {
	t := tools{In: in, Back: back}
	folders, err := v.Desk.Folders()
	for _, f := range folders {
		// Moving a request to any of these would accept its sender, which has a button of its own.
		if f.Name != in && t.Files() && (isOwn(f) || f.Name == ua.Inbox || f.Name == ua.Archive) {
			title, icon := user.FolderTitle(f.Name)
			t.Others = append(t.Others, destination{f.Name, title, icon})
		}
	}
	return t, err
}

// Files reports whether the folder's mail can be filed elsewhere.
func (t tools) Files() bool { return t.In != ua.Requests && t.In != ua.Drafts }

// Archives reports whether archiving it makes sense.
func (t tools) Archives() bool {
	return t.Files() && !slices.Contains([]ua.Folder{ua.Archive, ua.Trash, ua.Junk, ua.Refused}, t.In)
}

// Junks reports whether calling it junk does.
func (t tools) Junks() bool {
	return !slices.Contains([]ua.Folder{ua.Junk, ua.Trash, ua.Refused, ua.Sent, ua.Drafts, ua.Alerts}, t.In)
}

// Do returns the address of an action.
func (t tools) Do(action string) string {
	return link.With("/messages/"+action, "in", string(t.In), "back", t.Back)
}

func cancelSending(v *user.Visit) error {
	id, err := v.ID("id")
	if err != nil {
		return err
	}
	ctx, stop := context.WithTimeout(v.Context(), patience)
	defer stop()
	sent, err := v.Desk.Cancel(ctx, id.String())
	if err != nil {
		return err
	}
	if sent.Status() != wire.Failed {
		return v.Done(v.Back(link.Message(id)), "It was too late to stop it.")
	}
	return v.Done(v.Back(link.Message(id)), "Stopped. Whoever does not have it yet will not get it.")
}

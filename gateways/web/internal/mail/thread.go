package mail

import (
	"cmp"
	"html/template"
	"slices"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
)

// maxUnfolded bounds the unread messages that a thread opens by itself.
const maxUnfolded = 20

type thread struct {
	Subject  string
	Messages []message
	// Earlier and Later lead on, from the ends of what is shown of a thread that is too long.
	Earlier, Later string
	// Tools act on IDs, which are the messages in the folder of the one that was chosen.
	Tools tools
	IDs   string
	// Talk is set for a post in a shared target.
	Talk, TalkName string
}

// message is one of a thread.
type message struct {
	row
	ID   tism.ID
	Full template.HTML
	// Chosen is the one that the address names.
	Chosen, Open bool
	// Inside is nil until the browser asks for it.
	Inside *inside
	// Tools act on it alone, Stay leads back to this page, and Leave to the list.
	Tools, Stay, Leave       tools
	Reply, ReplyAll, Forward string
}

var threadView = page.NewView[thread](templates, "thread.html", "inside.html", "rows.html", "tools.html")

func showThread(v *user.Visit) error {
	id, err := v.ID("id")
	if err != nil {
		return err
	}
	rows, whole, err := v.Desk.Related(id)
	if err != nil {
		return err
	}
	chosen := rows[slices.IndexFunc(rows, func(r ua.Row) bool { return r.ID == id })]
	if chosen.Folder == ua.Drafts {
		return v.Done(link.Draft(id), "")
	}
	l, err := newLister(v)
	if err != nil {
		return err
	}
	t := thread{Subject: cmp.Or(chosen.Subject, noSubject)}
	if t.Tools, err = newTools(v, chosen.Folder, v.Back(link.Folder(chosen.Folder))); err != nil {
		return err
	}
	if p := v.Desk.Filed(chosen); p.Shared {
		t.Talk, t.TalkName = link.TalkAt(p.In, id), p.In
	}
	var together, shown []tism.ID
	unfolded := 0
	for _, r := range rows {
		m := l.message(r, t.Tools, r.ID == id)
		if m.Open = m.Chosen || m.Unread > 0 && unfolded < maxUnfolded; m.Open {
			unfolded++
		}
		// A refresh leaves what is open as it is, and a large message may take a while to fetch.
		if m.Open && !v.Refreshing() && (m.Chosen || r.Size <= tism.MaxSmall) {
			if m.Inside = openInside(v, r); m.Inside.Trouble == "" && m.Unread > 0 {
				shown = append(shown, r.ID)
			}
		}
		if r.Folder == chosen.Folder {
			together = append(together, r.ID)
		}
		t.Messages = append(t.Messages, m)
	}
	if t.IDs = spellIDs(together); !whole {
		t.Earlier, t.Later = t.Messages[0].URL, t.Messages[len(rows)-1].URL
	}
	if err := markRead(v, shown...); err != nil {
		return err
	}
	return threadView.Show(v.Visit, page.Head{Title: t.Subject, Within: link.Folder(chosen.Folder)}, t)
}

func (l lister) message(r ua.Row, all tools, chosen bool) message {
	p := l.Desk.Filed(r)
	m := message{row: l.post(p), ID: r.ID, Full: l.marks(p).Full(), Chosen: chosen}
	m.Who, m.Starred, m.Request = author(p), r.Has(ua.Flagged), requestOf(p)
	m.URL = link.With(link.Message(r.ID), "back", all.Back) + "#m-" + m.Key
	if r.Folder != all.In || r.Folder == ua.Trash {
		m.Where, _ = l.place(r.Folder)
	}
	m.Stay, m.Leave = tools{In: r.Folder, Back: l.Here()}, tools{In: r.Folder, Back: all.Back}
	if m.Tools = m.Stay; chosen {
		m.Tools = all
	}
	if r.Folder != ua.Refused {
		m.Forward = link.Forward(r.ID)
	}
	if r.Trust != ua.Forged && r.ViaTrust != ua.Forged && !isAlert(p) && (r.Origin != tism.Hook || p.Shared) {
		m.Reply = link.Reply(desk.Original{ID: r.ID})
		if r.Type == tism.Mail && r.Origin != tism.Note && !p.Shared {
			m.ReplyAll = link.Reply(desk.Original{ID: r.ID, All: true})
		}
	}
	return m
}

func markRead(v *user.Visit, ids ...tism.ID) error {
	if !v.Deliberate() || v.Refreshing() {
		return nil
	}
	return v.Desk.SetFlag(ua.Seen, true, ids...)
}

package atom

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/kiosk"
)

// article is a post as pages and feeds show it. All of its text has been mended.
type article struct {
	ID              tism.ID
	URL             string
	Written, Posted time.Time
	// Title is its subject or, if it is Untitled, its first words.
	Title    string
	Untitled bool
	Excerpt  string
	From     signer
	Via      *signer
	// Answers is the id of the entry that it answers, and Parent that post's address.
	Answers, Parent string

	Files []attachment
	// Note says what is missing, if anything is.
	Note string
	text string
}

// signer is an address, and the reason to doubt it, if there is one.
type signer struct{ Address, Doubt string }

// String has the doubt first, where no reader cuts it off.
func (s signer) String() string {
	if s.Doubt == "" {
		return s.Address
	}
	return "(" + s.Doubt + ") " + s.Address
}

type attachment struct {
	URL, Name, MediaType string
	// Bytes is negative, and Size empty, if that is not known.
	Bytes int64
	Size  string
}

// Paragraphs returns its text.
func (a article) Paragraphs() []paragraph { return paragraphs(a.text) }

func (p publication) article(post kiosk.Post) article {
	const titleLength, excerptLength, addressLength = 70, 280, 100
	start := mend(post.Text[:min(len(post.Text), 4*excerptLength+1024)])
	a := article{
		ID: post.ID, URL: p.post(post.ID), Written: post.Written, Posted: post.Posted, text: post.Text,
		Title: line(post.Subject), Excerpt: clip(line(start), excerptLength), From: signerOf(post.From),
	}
	if a.Untitled = a.Title == ""; a.Untitled {
		first, _, _ := strings.Cut(strings.TrimSpace(start), "\n")
		a.Title = cmp.Or(clip(line(first), titleLength), "Untitled")
	}
	if a.From.Address = cmp.Or(clip(a.From.Address, addressLength), "unknown"); post.Hooked {
		a.From.Doubt = "unsigned, by webhook"
	}
	if post.Via.Address != "" {
		a.Via = new(signerOf(post.Via))
	}
	if post.Parent != (tism.ID{}) {
		a.Answers, a.Parent = entryID(post.Parent), p.post(post.Parent)
	}
	for i, f := range post.Files {
		name := fileName(f.Name)
		shown := attachment{URL: p.file(post.ID, i, name), Name: name, MediaType: harmless(f.MediaType), Bytes: f.Size}
		if f.Size >= 0 {
			shown.Size = humanize.IBytes(uint64(f.Size))
		}
		a.Files = append(a.Files, shown)
	}
	switch {
	case post.Away:
		a.Note = "This is only the start. The rest is at another server, which is out of reach."
	case post.Cut:
		a.Note = fmt.Sprintf("This is only the start. To read all of it, accept %s in ums.", p.Handle())
	case post.Partial:
		a.Note = "This post is large, and may have more attachments; its own page lists them."
	}
	return a
}

func signerOf(s kiosk.Signer) signer {
	shown := signer{Address: line(string(s.Address))}
	if s.Trust == ua.Unsigned {
		shown.Doubt = "unsigned"
	} else if s.Trust != ua.Verified {
		shown.Doubt = "not verified"
	}
	return shown
}

// Heading returns the name as its owner spelled it.
func (p publication) Heading() string { return line(p.Title.Name) }

// Handle returns what `ums accept` takes.
func (p publication) Handle() string { return line(p.Name) + "@" + string(p.Owner.Domain()) }

// About says what it is.
func (p publication) About() string { return fmt.Sprintf("A %s by %s", p.Title.Kind, p.Owner) }

// Topic returns what its owner says that it is about, if anything.
func (p publication) Topic() string { return line(p.Title.Topic) }

package targets

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/target"
	"example.org/ums/ua"
)

// kind is a [target.Kind] as users know it.
type kind struct {
	target.Kind
	Title, Noun, Use string
}

// kinds are in the order in which they are offered.
var kinds = []kind{
	{target.Room, "Room", "room", "Quick chat, with who is online."},
	{target.Group, "Group", "group", "Longer posts in threads, like a mailing list."},
	{target.Blog, "Blog", "blog", "You write, and others read."},
	{target.Forum, "Forum", "forum", "Many voices. Large files stay with their authors."},
	{target.Digest, "Digest", "digest", "Posts that you pick from other places."},
	{target.Live, "Live channel", "live channel", "Heard by whoever is there. Nothing is kept."},
	{target.Mailbox, "Mailbox", "mailbox", "Others write, and only you read."},
	{target.Pager, "Pager", "pager", "Short alerts that reach you at once."},
	{target.Voicemail, "Voice mail", "voice mail box", "Others leave you recordings."},
	{target.Fax, "Fax box", "fax box", "Others send you scanned pages."},
}

func (k kind) Icon() string { return user.KindIcon(k.Kind) }

// Inward reports whether its members only post.
func (k kind) Inward() bool {
	preset, _ := k.Preset()
	return !preset.Invited.Read
}

// subject is the target that a page is about, in the words of the pages.
type subject struct {
	ua.Target
	// Ref is what the request calls it: its name or, if two have that, its ID.
	Ref  string
	here string
}

// Sort returns its kind. That is a stranger's word, so any that is unknown is a group.
func (s subject) Sort() kind {
	at := slices.IndexFunc(kinds, func(k kind) bool { return k.Kind == s.Kind })
	if at < 0 {
		return kinds[1]
	}
	return kinds[at]
}

func (s subject) terms() target.Terms { return *cmp.Or(s.Terms, new(target.Terms)) }

// Private reports whether it takes an invite to get in.
func (s subject) Private() bool { return s.terms().Audience == target.Invitees }

// Open reports whether it takes posts.
func (s subject) Open() bool { return s.terms().Phase == target.Open && !s.Expired }

// Gone reports whether its messages are.
func (s subject) Gone() bool { return s.terms().Phase == target.Destroyed || s.Expired }

// State explains why it is not Open.
func (s subject) State() string {
	switch noun := s.Sort().Noun; {
	case s.Open():
		return ""
	case s.Expired:
		return "This " + noun + " has expired, and its messages are gone."
	case s.Gone():
		return "Its owner has destroyed this " + noun + ", and its messages are gone."
	case s.Removed:
		return "You were removed from this " + noun + ". You keep what was posted until then."
	case s.Rotating:
		return "This " + noun + " is getting new keys. Posts wait until it has them."
	default:
		return "This " + noun + " is closed. Its messages stay, and nobody can post."
	}
}

// Readers says who can read it.
func (s subject) Readers() string { return s.holders(s.Usual.Read) }

// Posters says who can post.
func (s subject) Posters() string { return s.holders(s.Usual.Post) }

func (s subject) holders(usual bool) string {
	switch audience := s.terms().Audience; {
	case !usual:
		return "The owner, and anyone given that right"
	case audience == target.Colleagues:
		return "Anyone in the owner’s organisation, and their server"
	case audience == target.Anyone:
		return "Anyone, and any server"
	}
	return "Those who are invited"
}

// Keeps says how long its messages last.
func (s subject) Keeps() string {
	switch {
	case s.Unstored:
		return "Not at all: only those who are there hear them"
	case s.Retention != 0:
		return "For " + span(s.Retention.Duration())
	case s.Expires != 0:
		return "Until it expires"
	}
	return "For ever"
}

// span spells a time in the largest unit that divides it.
func span(d time.Duration) string {
	const day = 24 * time.Hour
	for _, unit := range []struct {
		time.Duration
		name string
	}{{365 * day, "year"}, {day, "day"}, {time.Hour, "hour"}, {time.Minute, "minute"}} {
		if d%unit.Duration == 0 {
			return page.Count(int(d/unit.Duration), unit.name)
		}
	}
	return page.Count(int(d/time.Second), "second")
}

// Page returns the address of its details.
func (s subject) Page() string { return link.About(s.Ref) }

func (s subject) at(path string) string { return link.With(path, "name", s.Ref) }

// Reading returns where the user reads it, if they do.
func (s subject) Reading() string {
	switch {
	case !s.Rights.Read:
		return ""
	case s.Usual.Read:
		return link.Talk(s.Name)
	}
	return link.Folder(ua.Folder(s.Name))
}

// Writing returns where the user writes to it, if they may.
func (s subject) Writing() string {
	if !s.Rights.Post || !s.Open() {
		return ""
	}
	return link.WriteTo(s.Ref)
}

// Tabs returns the pages about it, if there are several.
func (s subject) Tabs() []page.Link {
	if !s.Owner {
		return nil
	}
	tabs := []page.Link{{Text: "About", URL: s.Page()}, {Text: "Manage", URL: s.at(managePath)}}
	if s.MailingList != "" {
		tabs = slices.Insert(tabs, 1, page.Link{Text: "Mailing list", URL: s.at(listPath)})
	}
	for i, tab := range tabs {
		tabs[i].Current = tab.URL == s.at(s.here)
	}
	return tabs
}

func (s subject) head(title string) page.Head {
	return page.Head{Title: fmt.Sprintf("%s · %s", title, s.Name), Within: s.Reading()}
}

package chat

import (
	"context"
	"slices"

	tea "charm.land/bubbletea/v2"

	"example.org/ums/cmd/ums/internal/chat/cells"
	"example.org/ums/ua/desk"
)

// list is the list of conversations.
type list struct {
	m        *model
	listings []desk.Listing
	loader   loader
	// open is the one that is shown, and cursor the one that Enter would show.
	open, cursor desk.Place
	focused      bool
	top          int
}

var headings = map[desk.Kind]string{desk.Folder: "Mail", desk.Shared: "Shared", desk.Person: "People"}

// open shows a conversation: at a post, or with the zero anchor at what is new.
func (m *model) open(place desk.Place, at desk.Anchor) {
	var p page
	if place.Kind == desk.Folder {
		p = newFolder(m, place, at)
	} else {
		p = newConversation(m, topic{Place: place}, at)
	}
	m.closeFrom(0)
	m.push(p)
	m.list.open, m.list.cursor = place, place
}

func (l *list) focus() { l.focused, l.cursor = true, l.open }

func (l *list) index(place desk.Place) int {
	return slices.IndexFunc(l.listings, func(each desk.Listing) bool { return each.Place == place })
}

// about returns what the list has on a place.
func (l *list) about(place desk.Place) desk.Listing {
	if at := l.index(place); at >= 0 {
		return l.listings[at]
	}
	return desk.Listing{Place: place}
}

func (l *list) unreadElsewhere() (unread int) {
	for _, each := range l.listings {
		if each.Place != l.open && each.Kind != desk.Person { // A person's mail is in a folder too.
			unread += each.Unread
		}
	}
	return unread
}

func (l *list) tend(changed bool) {
	if !l.loader.due(changed) {
		return
	}
	open := l.open
	ask(l.m, func(context.Context) ([]desk.Listing, error) { return l.m.desk.Listings(open) }, func(listings []desk.Listing, err error) {
		if l.loader.done(); !l.m.failed(err) {
			l.listings = listings
		}
		l.m.online = l.m.desk.Online()
	})
}

func anyListing(desk.Listing) bool      { return true }
func unreadListing(l desk.Listing) bool { return l.Unread > 0 }

// openNext opens the nearest wanted conversation in one direction, around the end if need be.
func (l *list) openNext(by int, wanted func(desk.Listing) bool) {
	n, from := len(l.listings), max(l.index(l.open), 0)
	for step := 1; step < n; step++ {
		if next := l.listings[(from+n+step*by)%n]; wanted(next) {
			l.m.open(next.Place, desk.Anchor{})
			return
		}
	}
	l.m.say("Nothing else is new.")
}

func (l *list) press(key tea.KeyPressMsg) {
	if by, moves := movement(key, l.m.height, len(l.listings)); moves && len(l.listings) > 0 {
		l.cursor = l.listings[max(min(l.index(l.cursor)+by, len(l.listings)-1), 0)].Place
		return
	}
	switch key.String() {
	case "enter", "right":
		l.m.open(l.cursor, desk.Anchor{})
	case "tab", "shift+tab", "esc":
		l.focused = false
	case "n":
		l.m.askCommand("new ")
	case "w":
		l.m.askCommand("to ")
	default:
		l.m.browse(key)
	}
}

// movement returns how many rows a key moves by, in so many with so many on the screen.
func movement(key tea.KeyPressMsg, height, all int) (by int, moves bool) {
	page := max(height-1, 1)
	by, moves = map[string]int{
		"up": -1, "k": -1, "down": 1, "j": 1, "pgup": -page, "pgdown": page, "space": page, "home": -all, "g": -all, "end": all, "G": all,
	}[key.String()]
	return by, moves
}

func (l *list) hints() []hint {
	return []hint{{"↑↓", "choose"}, {"enter", "open"}, {"w", "write to"}, {"m", "mail"}, {"n", "new room"}, {"q", "quit"}, {"tab", "back"}}
}

func (l *list) draw(width, height int) (lines []cells.Line) {
	type row struct {
		heading string
		listing *desk.Listing
	}
	var rows []row
	shown, at := l.open, 0
	if l.focused {
		shown = l.cursor
	}
	for i, each := range l.listings {
		if i == 0 {
			rows = append(rows, row{heading: headings[each.Kind]})
		} else if each.Kind != l.listings[i-1].Kind {
			rows = append(rows, row{}, row{heading: headings[each.Kind]})
		}
		if each.Place == shown {
			at = len(rows)
		}
		rows = append(rows, row{listing: &l.listings[i]})
	}
	l.top = max(min(l.top, at-1, len(rows)-height), at-height+1, 0)
	for _, r := range rows[min(l.top, len(rows)):max(min(l.top+height, len(rows)), min(l.top, len(rows)))] {
		if r.listing == nil {
			lines = append(lines, cells.Faint.Text(r.heading))
		} else {
			lines = append(lines, l.line(*r.listing, width))
		}
	}
	return lines
}

func (l *list) line(each desk.Listing, width int) cells.Line {
	style, mark, unread := cells.Plain, " ", cells.Line(nil)
	if each.Unread > 0 {
		style, unread = cells.Bold, cells.Bold.Text(count(each.Unread)+" ")
	}
	if each.Place == l.open {
		mark = "▸"
	}
	line := l.m.ruler.Spread(cells.Join(cells.Cyan.Text(mark), style.Text(each.Name)), unread, width)
	if l.focused && each.Place == l.cursor {
		return line.Highlighted()
	}
	return line
}

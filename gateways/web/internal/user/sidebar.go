package user

import (
	"cmp"
	"slices"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
)

// recentPeople is how many people the sidebar lists. The rest are among the contacts.
const recentPeople = 5

type standardFolder struct {
	name        ua.Folder
	title, icon string
}

// standardFolders are in the order in which they are listed.
var standardFolders = []standardFolder{
	{ua.Inbox, "Inbox", "inbox"}, {ua.Requests, "Requests", "request"}, {ua.Alerts, "Alerts", "bell"},
	{ua.Drafts, "Drafts", "draft"}, {ua.Sent, "Sent", "send"}, {ua.Archive, "Archive", "archive"},
	{ua.Junk, "Junk", "junk"}, {ua.Trash, "Trash", "trash"}, {ua.Refused, "Refused", "junk"},
}

func rank(name ua.Folder) int {
	if at := slices.IndexFunc(standardFolders, func(f standardFolder) bool { return f.name == name }); at >= 0 {
		return at
	}
	return len(standardFolders)
}

// FolderTitle returns what a folder is called on the screen, and its icon.
func FolderTitle(name ua.Folder) (title, icon string) {
	if at := rank(name); at < len(standardFolders) {
		return standardFolders[at].title, standardFolders[at].icon
	}
	return string(name), "folder"
}

var kindIcons = map[target.Kind]string{
	target.Room: "room", target.Live: "live", target.Group: "group", target.Forum: "group", target.Blog: "blog", target.Digest: "blog",
	target.Pager: "bell", target.Voicemail: "sound", target.Fax: "draft",
}

// KindIcon returns the icon of a kind of target.
func KindIcon(kind target.Kind) string { return cmp.Or(kindIcons[kind], "mail") }

func (v *Visit) sidebar() (page.Sidebar, error) {
	listings, err := v.Desk.LatestListings(recentPeople)
	s := page.Sidebar{
		Who: string(v.Desk.Address()), Leave: leavePath, Home: link.Home, Search: link.Search, Events: eventsPath,
		Action: page.Link{Icon: "write", Text: "Write", URL: link.Compose, Key: "c"},
	}
	if !v.Desk.Online() {
		s.Trouble = "Your server is out of reach"
	}
	slices.SortStableFunc(listings, func(a, b desk.Listing) int {
		if a.Kind == desk.Folder && b.Kind == desk.Folder {
			return cmp.Compare(rank(ua.Folder(a.Name)), rank(ua.Folder(b.Name)))
		}
		return cmp.Compare(a.Kind, b.Kind)
	})
	links := map[desk.Kind][]page.Link{}
	for _, l := range listings {
		line := page.Link{Icon: "person", Text: l.Name, URL: link.Place(l.Place), Unread: l.Unread}
		switch l.Kind {
		case desk.Folder:
			line.Text, line.Icon = FolderTitle(ua.Folder(l.Name))
		case desk.Shared:
			line.Icon = KindIcon(l.Target.Kind)
		}
		if l.Place == desk.Inbox {
			line.Key = "i"
		}
		if l.Kind == desk.Shared || l.Mailbox || l.Place == desk.Inbox || l.Place == (desk.Place{Kind: desk.Folder, Name: string(ua.Alerts)}) {
			s.Unread += l.Unread
		}
		links[l.Kind] = append(links[l.Kind], line)
	}
	s.Sections = []page.Section{
		{Links: []page.Link{{Icon: "home", Text: "Everything", URL: link.Home, Key: "h", Unread: s.Unread}}},
		{Title: "Mail", Links: links[desk.Folder], More: page.Link{Icon: "folder", Text: "All folders", URL: link.Folders}},
		{Title: "Rooms and groups", Links: links[desk.Shared], More: page.Link{Icon: "plus", Text: "Make or join one", URL: link.New}},
		{Title: "People", Links: links[desk.Person], More: page.Link{Icon: "people", Text: "All contacts", URL: link.Contacts}},
		{Links: []page.Link{{Icon: "compass", Text: "Find, ask, watch", URL: link.Find}, {Icon: "settings", Text: "Settings", URL: link.Settings}}},
	}
	return s, err
}

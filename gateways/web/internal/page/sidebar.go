package page

// Sidebar is the way to everything, beside each page.
type Sidebar struct {
	// Who is logged in, and Leave where a POST ends that.
	Who, Leave string
	// Home is where the product's name leads, and Role any word beside it.
	Home, Role string
	// Action is the one large button, and Search where the search field leads. Either may be zero.
	Action Link
	Search string
	// Events is the stream that tells a page to refresh; see [Events].
	Events string
	// Trouble is a state that the user should know of, such as being offline.
	Trouble string
	// Unread goes in the window's title.
	Unread   int
	Sections []Section
}

// Section is some links, under a title unless that is empty. More is a small button beside the title.
type Section struct {
	Title string
	More  Link
	Links []Link
}

// Link is a line of the sidebar.
type Link struct {
	Icon, Text, URL string
	// Key is its shortcut, if it has one.
	Key    string
	Unread int
	// Current is set by the page that is shown.
	Current bool
}

func (s Sidebar) mark(current string) {
	for _, section := range s.Sections {
		for i := range section.Links {
			section.Links[i].Current = section.Links[i].URL == current
		}
	}
}

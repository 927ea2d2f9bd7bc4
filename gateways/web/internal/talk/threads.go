package talk

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/ua/desk"
)

// threadsShown is how many a page lists.
const threadsShown = 30

// pages leads through a list that has the latest first. Either link may be empty.
type pages struct{ Latest, Older string }

// threads is the page of a group or forum.
type threads struct {
	Head head
	// Underway has the user's posts that are on their way, or have failed.
	Underway []post
	Threads  []thread
	Pages    pages
}

type thread struct {
	First, Last  post
	URL, Preview string
	Answers      int
	Unread       int
	Partial      bool
}

var threadsView = page.NewView[threads](templates, "threads.html", "parts.html")

func showThreads(v visit) error {
	from := desk.Bookmark{Before: v.position("before")}
	from.Skip, _ = strconv.Atoi(v.Field("skip"))
	subjects, next, err := v.Desk.Subjects(v.Place, from, threadsShown)
	if err != nil {
		return err
	}
	t := threads{Head: v.head()}
	for _, s := range subjects {
		row := thread{
			First: v.post(s.First), Last: v.post(s.Last), URL: link.Message(cmp.Or(s.FirstUnread, s.Last.ID)),
			Answers: s.Posts, Unread: s.Unread, Partial: s.Partial,
		}
		if !s.Partial {
			row.Answers--
		}
		if s.Last.ID != s.First.ID || s.First.Subject != "" {
			row.Preview = strings.Join(strings.Fields(page.Shown(s.Last.Text)), " ")
		}
		t.Threads = append(t.Threads, row)
	}
	if next != (desk.Bookmark{}) {
		t.Pages.Older = v.address(link.Talk(""), "before", spell(next.Before), "skip", strconv.Itoa(next.Skip))
	}
	if from != (desk.Bookmark{}) {
		t.Pages.Latest = link.Talk(v.Name)
	} else if t.Underway, err = v.underway(); err != nil {
		return err
	}
	return threadsView.Show(v.Visit.Visit, v.pageHead(), t)
}

// underway returns the user's latest posts that the history lacks, latest first.
func (v visit) underway() (posts []post, _ error) {
	undelivered, err := v.Desk.Undelivered(v.Place)
	for _, p := range slices.Backward(undelivered[max(len(undelivered)-threadsShown, 0):]) {
		posts = append(posts, v.post(p))
	}
	return posts, err
}

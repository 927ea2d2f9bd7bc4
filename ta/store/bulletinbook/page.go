package bulletinbook

import (
	"example.org/ums/internal/kv"
	"example.org/ums/ta/wire"
)

// Page is a stretch of the log that fits one request or reply.
type Page struct {
	Records      []Record
	Next         wire.BulletinCursor
	More, Missed bool
}

// End returns the cursor after which there is nothing yet. It is never zero, which
// stands for a reader who can have missed nothing.
func (b Book) End() wire.BulletinCursor { return max(b.total().End, 1) }

// Page returns the records after a cursor. One that this log cannot have given out
// stands for the start, since it would hide what is to come.
func (b Book) Page(after wire.BulletinCursor) Page {
	t := b.total()
	if after > max(t.End, wire.BulletinCursor(b.Now)) {
		after = 0
	}
	page := Page{Next: after, Missed: after != 0 && after < t.Dropped}
	var budget wire.Budget
	for key, r := range records.Scan(b.Tx, kv.Range{After: cursorKey(after)}) {
		if page.More = !budget.Take(r.weight()); page.More {
			return page
		}
		if page.Next = cursorOf(key); b.timely(r.Time) {
			page.Records = append(page.Records, r)
		} else if after != 0 && r.Withdrawal == nil {
			page.Missed = true
		}
	}
	page.Next = max(page.Next, b.End())
	return page
}

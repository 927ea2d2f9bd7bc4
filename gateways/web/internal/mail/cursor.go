package mail

import (
	"strconv"
	"strings"
	"time"

	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
)

// cursor is where a page of a list begins. It outlasts the message that it names, and
// is zero for the latest.
type cursor ua.Point

func cursorAt(t time.Time, id tism.ID) cursor { return cursor{Time: t, ID: id} }

func (c cursor) isZero() bool { return c.ID == tism.ID{} }

func (c cursor) after(other cursor) bool {
	return desk.Anchor{Time: tism.At(c.Time), ID: c.ID}.After(desk.Anchor{Time: tism.At(other.Time), ID: other.ID})
}

// nudged returns the cursor just after it, or with a step of -1 just before. A page leaves
// out the message that its cursor names, so the way back starts there.
func (c cursor) nudged(step int8) cursor {
	for i := len(c.ID) - 1; i >= 0 && !c.isZero(); i-- {
		was := c.ID[i]
		if c.ID[i] += byte(step); (c.ID[i] > was) == (step > 0) {
			break
		}
	}
	return c
}

// String spells it for an address, and zero as nothing.
func (c cursor) String() string {
	if c.isZero() {
		return ""
	}
	return strconv.FormatInt(c.Time.UnixMicro(), 10) + "." + c.ID.String()
}

// readCursor returns the one in a field.
func readCursor(v *user.Visit, field string) (cursor, error) {
	if v.Field(field) == "" {
		return cursor{}, nil
	}
	digits, text, _ := strings.Cut(v.Field(field), ".")
	at, timeErr := strconv.ParseInt(digits, 10, 64)
	id, err := tism.ParseID(text)
	if err != nil || timeErr != nil || !tism.Time(at).Valid() {
		return cursor{}, wire.NotFound.Errorf("this address names no page of the list; it may have been cut short")
	}
	return cursorAt(time.UnixMicro(at), id), nil
}

// pager has the addresses of the pages beside one, where there are any.
type pager struct{ Latest, Newer, Older string }

package talk

import (
	"strconv"
	"strings"

	"example.org/ums/tism"
	"example.org/ums/ua/desk"
)

// spell writes a position for a query. The zero one is empty.
func spell(a desk.Anchor) string {
	if a == (desk.Anchor{}) {
		return ""
	}
	return strconv.FormatInt(int64(a.Time), 10) + "." + a.ID.String()
}

// position reads one from a field. Anything else is zero, which stands for the end.
func (v visit) position(field string) desk.Anchor {
	when, post, _ := strings.Cut(v.Field(field), ".")
	micros, _ := strconv.ParseInt(when, 10, 64)
	id, err := tism.ParseID(post)
	if err != nil || micros <= 0 || tism.Time(micros) > tism.MaxTime {
		return desk.Anchor{}
	}
	return desk.Anchor{Time: tism.Time(micros), ID: id}
}

package crowd

import (
	"testing"

	"example.org/ums/internal/check"
)

func TestALargePartyGoesFirstAndThenTheOldest(t *testing.T) {
	var c Crowd[int, string]
	c.Join(-2, "early")
	c.Join(-1, "early")
	for i := range handful + 2 {
		c.Join(i, "large")
	}
	var gone []int
	for member, ok := c.Thin(handful - 1); ok; member, ok = c.Thin(handful - 1) {
		gone = append(gone, member)
	}
	check.Same(t, "those who went", gone, []int{0, 1, -2, -1, 2})
	for i := range handful + 2 {
		c.Leave(i)
	}
	check.Equal(t, "what is remembered", c.Len()+len(c.parties)+len(c.places), 0)
}

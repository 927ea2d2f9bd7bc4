package sending

import (
	"errors"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ua"
)

func TestWhatASyncLeavesAlwaysHasAReason(t *testing.T) {
	for want, reason := range map[string]error{"the disk is full": errors.New("the disk is full"), "another ums command is sending it": nil} {
		_, got, _ := strings.Cut(stillHere(ua.Delivery{To: "ops", Reason: reason}).Error(), "on this device: ")
		check.Equal(t, "the reason", got, want)
	}
}

package qr_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	encoder "rsc.io/qr"

	"example.org/ums/gateways/web/internal/qr"
	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/target"
)

func TestInviteWithEveryMirrorIsDrawnModuleForModule(t *testing.T) {
	long := keys.Domain(strings.Repeat("a", 50) + "." + strings.Repeat("b", 49))
	invite := target.Invite{Version: keys.Current, Home: long, Post: keys.NewSecret(), Read: keys.NewSecret()}
	invite.Mirrors = target.Domains(strings.TrimSpace(strings.Repeat(string(long)+" ", target.MaxMirrors)))
	check.OK(t, invite.Check())
	drawn := string(check.Must(qr.Draw(invite.Link(), `a "<room>"`))(t))
	code := check.Must(encoder.Encode(invite.Link(), encoder.L))(t)

	dark := map[[2]int]bool{}
	for _, run := range regexp.MustCompile(`M\d+ \d+h\d+`).FindAllString(drawn, -1) {
		var x, y, length int
		check.Must(fmt.Sscanf(run, "M%d %dh%d", &x, &y, &length))(t)
		for i := range length {
			dark[[2]int{x + i, y}] = true
		}
	}
	side := code.Size + 8
	for y := range side {
		for x := range side {
			if dark[[2]int{x, y}] != code.Black(x-4, y-4) {
				t.Fatalf("the module at %d, %d is wrong", x, y)
			}
		}
	}
	for _, want := range []string{fmt.Sprintf(`width="%d" height="%[1]d" viewBox="0 0 %d %[2]d"`, 4*side, side), `aria-label="a &#34;&lt;room&gt;&#34;"`} {
		if !strings.Contains(drawn, want) {
			t.Errorf("%.200s lacks %s", drawn, want)
		}
	}
}

func TestTooLongALinkIsRefused(t *testing.T) {
	check.Must(qr.Draw(strings.Repeat("a", 2953), ""))(t)
	if _, err := qr.Draw(strings.Repeat("a", 2954), ""); err == nil {
		t.Error("it was drawn")
	}
}

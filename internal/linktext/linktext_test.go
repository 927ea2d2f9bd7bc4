package linktext_test

import (
	"strings"
	"testing"

	"example.org/ums/internal/check"
	ft "example.org/ums/internal/formattest"
	"example.org/ums/internal/linktext"
)

const content = "something long enough to be wrapped"

var link = linktext.Format(linktext.Invite, content)

func parse(text string) (value string, err error) {
	err = linktext.Parse(linktext.Invite, text, &value)
	return value, err
}

func TestLinksAsPeoplePasteThem(t *testing.T) {
	for _, text := range []string{
		link, "\ufeff" + link + "\r\n", strings.ToUpper(link), "<" + link + ">", "“" + link + "”.", "`" + link + "`,",
		"> > " + link[:30] + "\r\n> > " + link[30:],
		link[:4] + "\n  " + link[4:20] + "\u200b" + link[20:40] + "\u00ad" + link[40:],
	} {
		if got, err := parse(text); err != nil || got != content {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
}

func TestAWrongLinkIsExplainedAndNotRepeated(t *testing.T) {
	for text, hint := range map[string]string{
		"":                                      `starts with "ums-invite-"`,
		link[11:]:                               `starts with "ums-invite-"`,
		link[:11]:                               `starts with "ums-invite-"`,
		link[:13]:                               "cut short or mistyped",
		link + " thanks":                        "cut short or mistyped",
		linktext.Format(linktext.Join, content): "a join link, which is for `ums join`",
		linktext.Format(linktext.Invite, 7):     "try a newer one",
		link + strings.Repeat(" ", linktext.MaxLength): "too long",
	} {
		if _, err := parse(text); err == nil || !strings.Contains(err.Error(), hint) || strings.Contains(err.Error(), link[11:20]) {
			t.Errorf("%.80q: got %v, want %q", text, err, hint)
		}
	}
}

func TestEveryTypoAndCutIsCaught(t *testing.T) {
	for at := range len(link) {
		check.Equal(t, link[:at]+" is refused", check.Err(parse(link[:at])) != nil, true)
		for _, typo := range "abcdefghijklmnopqrstuvwxyz0123456789" {
			text := link[:at] + string(typo) + link[at+1:]
			check.Equal(t, text+" is accepted", check.Err(parse(text)) == nil, text == link)
		}
	}
}

func TestFindPicksItsKindOutOfProse(t *testing.T) {
	prose := "Not " + linktext.Format(linktext.Peer, content) + " but this (" + link + ")."
	found, _ := linktext.Find(linktext.Invite, prose)
	check.Equal(t, "invite", found, link)
	_, ok := linktext.Find(linktext.Join, prose)
	check.Equal(t, "a join link", ok, false)
}

func FuzzParse(f *testing.F) {
	ft.FuzzText(f, parse, func(value string) string { return linktext.Format(linktext.Invite, value) }, false, link)
}

func TestAWrappedLinkIsExtractedFromProse(t *testing.T) {
	for _, text := range []string{
		link, "Here: " + link + " see you there", "It starts with ums-invite-, so:\r\n" + strings.ToUpper(link) + "\r\nAlice",
		"> Join “us”:\r\n> " + link[:4] + "\r\n> " + link[4:30] + "\r\n> " + link[30:] + "\r\n> thanks",
	} {
		got, _ := linktext.Extract(linktext.Invite, text)
		check.Equal(t, text, got, link)
	}
	cut, _ := linktext.Extract(linktext.Invite, "Here: "+link[:40])
	check.Equal(t, "one that is cut short", cut, link[:40])
	_, found := linktext.Extract(linktext.Invite, "garden@b.example")
	check.Equal(t, "a link in a name", found, false)
}

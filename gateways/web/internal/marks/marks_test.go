package marks_test

import (
	"regexp"
	"strings"
	"testing"

	"example.org/ums/gateways/web/internal/marks"
	"example.org/ums/internal/check"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
	"example.org/ums/ua/uatest"
)

var badge = regexp.MustCompile(`class="badge[^>]*><svg.*?</svg>([^<]*)`)

// badges returns the words of those in some markup.
func badges[T ~string](markup T) string {
	var words []string
	for _, found := range badge.FindAllStringSubmatch(string(markup), -1) {
		words = append(words, found[1])
	}
	return strings.Join(words, ", ")
}

func TestMarksSayOnlyWhatIsKnown(t *testing.T) {
	open := func(to target.Audience) *ua.Target { return &ua.Target{Terms: &target.Terms{Audience: to}} }
	for _, c := range []struct {
		post       ua.Post
		in         *ua.Target
		full, loud string
	}{
		{ua.Post{Trust: ua.Verified}, nil, "Verified, Sealed", ""},
		{ua.Post{Trust: ua.KeyChanged}, nil, "Key changed, Sealed", "Key changed"},
		{ua.Post{Trust: ua.Superseded}, nil, "Old key, Sealed", "Old key"},
		{ua.Post{Trust: ua.Unknown}, nil, "Unknown key, Sealed", "Unknown key"},
		{ua.Post{Trust: ua.Forged}, nil, "Forged", "Forged"},
		{ua.Post{Trust: ua.Unsigned, Origin: tism.Internet}, nil, "Not verified, Ordinary mail", ""},
		{ua.Post{Trust: ua.Unsigned, Origin: tism.Filed}, nil, "Not verified, Saved or imported", ""},
		{ua.Post{Trust: ua.Unsigned, Origin: "novel"}, nil, "Not verified, Route unknown", ""},
		{ua.Post{Trust: ua.Unsigned, Origin: tism.Hook}, open(target.Invitees), "Not verified, Webhook", "Not verified"},
		{ua.Post{Trust: ua.Verified, Origin: tism.Alert}, nil, "Your watch", ""},
		{ua.Post{Trust: ua.Verified, Carriage: target.Sealed | target.ToAnyone}, nil, "Verified, Public", ""},
		{ua.Post{Trust: ua.Verified, Carriage: target.Sealed | target.Undecided}, nil, "Verified, Route unknown", ""},
		{ua.Post{Trust: ua.Verified}, open(target.Invitees), "Verified, Sealed", ""},
		{ua.Post{Trust: ua.Verified}, open(target.Colleagues), "Verified, Open", ""},
		{ua.Post{Trust: ua.Verified}, open(target.Anyone), "Verified, Public", ""},
		{ua.Post{Trust: ua.Verified}, &ua.Target{MailingList: "l@a.example"}, "Verified, Mailing list", ""},
		{ua.Post{Trust: ua.Verified, Via: "v@a.example", ViaTrust: ua.Verified}, nil, "Verified, Sealed, Passed on", ""},
		{ua.Post{Trust: ua.Verified, Via: "v@a.example", ViaTrust: ua.KeyChanged}, nil, "Verified, Sealed, Passed on · Key changed", "Passed on · Key changed"},
	} {
		c.post.From = "<b>@a.example"
		m := marks.Of(desk.Post{Post: c.post, Shared: c.in != nil}, c.in)
		check.Equal(t, "in full", badges(m.Full()), c.full)
		check.Equal(t, c.full+", in brief", badges(m.Brief()), c.loud)
		check.Equal(t, c.full+" leads to the contact", strings.Contains(string(m.Full()), `href="/contact?`), strings.Contains(c.full, "Key changed"))
		check.Equal(t, c.full+" has markup", strings.Contains(string(m.Full()+m.Brief()+marks.Trust(c.post.From, c.post.Trust)), "<b>"), false)
	}
}

func TestEveryDeviceKnowsHowMailTravelled(t *testing.T) {
	w := uatest.NewWorld(t)
	internet := uatest.OpenInternet(t, w.A)
	want := map[tism.ID]string{
		w.Alice.Deliver("sealed", w.Bob.Addr()):                                "Verified, Sealed",
		w.Alice.Deliver("ordinary", "carol@c.example"):                         "Verified, Ordinary mail",
		w.Alice.Deliver("both", w.Bob.Addr(), "carol@c.example"):               "Verified, Partly ordinary mail",
		internet.Bring(t, w.Alice.Addr(), uatest.About("from outside"), false): "Not verified, Ordinary mail",
	}
	for _, d := range []*uatest.Device{w.Alice, w.Alice.Another()} {
		d.MustSync()
		for id, words := range want {
			p := check.Must(desk.New(d.Agent).Find(id))(t)
			check.Equal(t, p.Subject, badges(marks.Of(p, nil).Full()), words)
		}
	}
}

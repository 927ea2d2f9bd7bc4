package letter

import (
	"slices"
	"testing"
	"time"
)

func TestSubjects(t *testing.T) {
	for raw, want := range map[string]string{
		"=?utf-8?q?a?= =?iso-8859-1?q?=E9?= b":                          "aé b",
		"a=?UTF-8?Q?b_c?=d":                                             "ab cd",
		"=?utf-8*en?b?w6k?=":                                            "é",
		"=?utf-8?q?spaces left in?=":                                    "spaces left in",
		"=?no-such?q?plain=FF?=":                                        "plain\ufffd",
		"=?iso-8859-1?q?=93hi=94?=":                                     "“hi”",
		"=?iso-2022-jp?B?GyRCRnwbKEI=?= =?iso-2022-jp?B?GyRCS1wbKEI=?=": "日本",
		"=?utf-8?x?unknown?= =?":                                        "=?utf-8?x?unknown?= =?",
		"déjà":                                                          "déjà",
		"d\xe9j\xe0":                                                    "déjà",
		"\xf0\xcc\xc1\xce\nContent-Type: text/plain; charset=koi8-r": "План",
		"first\nSubject: second":                                     "first",
	} {
		if got := show(t, "Subject : "+raw+"\n\n").Subject; got != want {
			t.Errorf("%q gave %q, want %q", raw, got, want)
		}
	}
}

func TestMailboxes(t *testing.T) {
	for raw, want := range map[string][]Mailbox{
		"a@x; b@x,,":                    {{"", "a@x"}, {"", "b@x"}},
		"a@x\nTo: b@x":                  {{"", "a@x"}, {"", "b@x"}},
		"root (Cron (the) Daemon)":      {{"Cron (the) Daemon", "root"}},
		"Mail Delivery System <>":       {{"Mail Delivery System", ""}},
		`"A \"B\", C" <a@x>`:            {{`A "B", C`, "a@x"}},
		`"a b"@x`:                       {{"", `"a b"@x`}},
		`"=?utf-8?q?=C3=A9?=" <a@x>`:    {{"é", "a@x"}},
		"=?utf-8?q?Doe,_J:?= <a@x>":     {{"Doe, J:", "a@x"}},
		"Doe, Jane <a@x>, b@x":          {{"Doe, Jane", "a@x"}, {"", "b@x"}},
		"root, a@x":                     {{"", "root"}, {"", "a@x"}},
		"J. Doe <@relay,@other:a@x>":    {{"J. Doe", "a@x"}},
		"a@[IPv6:::1]":                  {{"", "a@[IPv6:::1]"}},
		"Unclosed <a@x":                 {{"Unclosed", "a@x"}},
		"=?utf-8?q?=3Cb=40x=3E?= <a@x>": {{"<b@x>", "a@x"}},
	} {
		if got := show(t, "To: "+raw+"\n\n").To; !slices.Equal(got, want) {
			t.Errorf("%q gave %q, want %q", raw, got, want)
		}
	}
}

func TestDates(t *testing.T) {
	const none = "0001-01-01T00:00:00Z"
	for raw, want := range map[string]string{
		"Tue, 4 Jun 2024 09:07:01 +0530 (IST)": "2024-06-04T09:07:01+05:30",
		"4 june 99 9:07 pst":                   "1999-06-04T09:07:00-08:00",
		"04-Jun-124 09:07:60 XYZ":              "2024-06-04T09:07:59Z",
		"Tue Jun  4 09:07:01 CEST 2024":        "2024-06-04T09:07:01+02:00",
		"Tue Jun 4 09:07:01 -0400 2024":        "2024-06-04T09:07:01-04:00",
		"June 4, 2024 12:07 AM GMT+2:00":       "2024-06-04T00:07:00+02:00",
		"2024-06-04T21:07:01.5-04:00":          "2024-06-04T21:07:01-04:00",
		"31 Feb 2024 09:07 +0000":              none,
		"01/02/2024 09:07":                     none,
		"yesterday":                            none,
	} {
		if got := show(t, "Date: "+raw+"\n\n").Date.Format(time.RFC3339); got != want {
			t.Errorf("%q gave %s, want %s", raw, got, want)
		}
	}
}

func TestMessageIDs(t *testing.T) {
	got := show(t, "Message-ID: bare@x\nIn-Reply-To: your note <a@x> of Monday\nReferences: <a@x>,<b\n @x> <>\n\n")
	if got.MessageID != "bare@x" || got.InReplyTo != "a@x" || !slices.Equal(got.References, []string{"a@x", "b@x"}) {
		t.Errorf("got %+v", got.Header)
	}
}

func TestAttachmentNames(t *testing.T) {
	for raw, want := range map[string]string{
		`filename=my notes.txt; size=3`:                  "my notes.txt",
		`FILENAME = "a;b.txt"; filename="second"`:        "a;b.txt",
		`filename="C:\docs\a.txt"`:                       `C:\docs\a.txt`,
		`filename="plain"; filename*=utf-8''%C3%A9%`:     "é%",
		`filename*1="b"; filename*0="a"`:                 "ab",
		`filename*1="a"; filename*2="b"`:                 "ab",
		`filename*0="=?utf-8?q?=C3"; filename*1="=A9?="`: "é",
		`filename="=?utf-8?q?=C3?= =?utf-8?q?=A9?="`:     "é",
		"filename=\"re\xe7u":                             "reçu",
		`filename=""`:                                    "part-1.txt",
	} {
		if got := show(t, "Content-Disposition: attachment; "+raw+"\n\nx"); !slices.Equal(got.names(), []string{want}) {
			t.Errorf("%q gave %q, want %q", raw, got.names(), want)
		}
	}
}

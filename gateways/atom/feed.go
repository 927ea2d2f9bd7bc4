package atom

import (
	"cmp"
	"context"
	"encoding/xml"
	"net/http"
	"strings"
	"time"
)

const feedType = "application/atom+xml"

// feed is RFC 4287 section 4.1.1.
type feed struct {
	XMLName   xml.Name  `xml:"http://www.w3.org/2005/Atom feed"`
	Threading string    `xml:"xmlns:thr,attr"`
	ID        string    `xml:"id"`
	Title     string    `xml:"title"`
	Subtitle  string    `xml:"subtitle"`
	Updated   time.Time `xml:"updated"`
	Author    person    `xml:"author"`
	Links     []link    `xml:"link"`
	Entries   []entry   `xml:"entry"`
}

type person struct {
	Name string `xml:"name"`
}

type link struct {
	Relation string `xml:"rel,attr"`
	Type     string `xml:"type,attr"`
	Address  string `xml:"href,attr"`
	Title    string `xml:"title,attr,omitempty"`
	Length   int64  `xml:"length,attr,omitempty"`
}

// entry is RFC 4287 section 4.1.2.
type entry struct {
	ID          string    `xml:"id"`
	Title       string    `xml:"title"`
	Published   time.Time `xml:"published"`
	Updated     time.Time `xml:"updated"`
	Author      person    `xml:"author"`
	Contributor *person   `xml:"contributor"`
	Links       []link    `xml:"link"`
	InReplyTo   *reply    `xml:"thr:in-reply-to"`
	Content     content   `xml:"content"`
}

// reply is RFC 4685 section 3.
type reply struct {
	ID      string `xml:"ref,attr"`
	Address string `xml:"href,attr"`
}

type content struct {
	Type string `xml:"type,attr"`
	HTML string `xml:",chardata"`
}

func (s *server) feed(ctx context.Context, r *http.Request, p publication) (http.HandlerFunc, error) {
	made, err := p.leaf(ctx, r, p.Feed)
	if err != nil {
		return nil, err
	}
	before, _ := start(r)
	f := feed{
		Threading: "http://purl.org/syndication/thread/1.0", ID: mid(p.ID.String() + "@ums.invalid"),
		Title: p.Heading(), Subtitle: cmp.Or(p.Topic(), p.About()), Updated: p.Amended.Truncate(time.Second), Author: person{string(p.Owner)},
		Links: []link{
			{Relation: "self", Type: feedType, Address: below(p.Feed, before)},
			{Relation: "alternate", Type: "text/html", Address: below(p.Home, before)},
			{Relation: "first", Type: feedType, Address: p.Feed}, // RFC 5005 section 3
		},
	}
	if made.Older != "" {
		f.Links = append(f.Links, link{Relation: "next", Type: feedType, Address: made.Older})
	}
	for _, a := range made.Articles {
		e, err := a.entry()
		if err != nil {
			return nil, err
		}
		if f.Entries = append(f.Entries, e); e.Updated.After(f.Updated) {
			f.Updated = e.Updated
		}
	}
	document, err := xml.MarshalIndent(f, "", " ")
	return s.document(feedType+"; charset=utf-8", append([]byte(xml.Header), append(document, '\n')...)), err
}

func (a article) entry() (entry, error) {
	var html strings.Builder
	err := templates.ExecuteTemplate(&html, "entry", a)
	e := entry{
		ID: entryID(a.ID), Title: a.Title, Published: a.Written.Truncate(time.Second), Updated: a.Posted.Truncate(time.Second),
		Author: person{a.From.String()}, Content: content{"html", html.String()},
		Links: []link{{Relation: "alternate", Type: "text/html", Address: a.URL}},
	}
	if a.Via != nil {
		e.Contributor = &person{a.Via.String()}
	}
	if a.Answers != "" {
		e.InReplyTo = &reply{a.Answers, a.Parent}
	}
	for _, f := range a.Files {
		e.Links = append(e.Links, link{"enclosure", f.MediaType, f.URL, f.Name, max(f.Bytes, 0)})
	}
	return e, err
}

package nntp

import (
	"slices"
	"strings"
	"time"

	"example.org/ums/gateways/login"
)

// access is what a command needs before it runs.
type access int

const (
	anyone access = iota
	loggedIn
	// fresh also has the agent catch up, since the client is asking what is new.
	fresh
)

// command is one that takes from least to most arguments.
type command struct {
	name, usage string
	least, most int
	access      access
	run         func(s *session, args []string) error
}

// commands is set in init, since HELP lists it.
var commands []command

func init() {
	const one, some, when = "[number|<id>]", "[range|<id>]", "[yy]yymmdd hhmmss [GMT]"
	commands = []command{
		{"ARTICLE", one, 0, 1, loggedIn, retrieval{code: 220, header: true, body: true}.run},
		{"AUTHINFO", "USER name|PASS password|SASL mechanism [response]", 2, maxCommand, anyone, (*session).authinfo},
		{"BODY", one, 0, 1, loggedIn, retrieval{code: 222, body: true}.run},
		{"CAPABILITIES", "", 0, 1, anyone, (*session).capabilities},
		{"DATE", "", 0, 0, anyone, (*session).date},
		{"GROUP", "newsgroup", 1, 1, fresh, (*session).selectGroup},
		{"HDR", "field " + some, 1, 2, loggedIn, report{code: 225}.hdr},
		{"HEAD", one, 0, 1, loggedIn, retrieval{code: 221, header: true}.run},
		{"HELP", "", 0, 0, anyone, (*session).help},
		{"LAST", "", 0, 0, loggedIn, (*session).last},
		{"LIST", "[ACTIVE|COUNTS|NEWSGROUPS [wildmat]|OVERVIEW.FMT|HEADERS [MSGID|RANGE]]", 0, 2, fresh, (*session).list},
		{"LISTGROUP", "[newsgroup [range]]", 0, 2, fresh, (*session).listGroup},
		{"MODE", "READER", 1, 1, anyone, (*session).mode},
		{"NEWGROUPS", when, 2, 3, fresh, (*session).newGroups},
		{"NEWNEWS", "wildmat " + when, 3, 4, fresh, (*session).newNews},
		{"NEXT", "", 0, 0, loggedIn, (*session).following},
		{"OVER", some, 0, 1, loggedIn, report{code: 224}.over},
		{"POST", "", 0, 0, fresh, (*session).post},
		{"QUIT", "", 0, 0, anyone, func(*session, []string) error { return farewell{205, "Goodbye"} }},
		{"STARTTLS", "", 0, 0, anyone, (*session).upgrade},
		{"STAT", one, 0, 1, loggedIn, retrieval{code: 223}.run},
		{"XHDR", "field " + some, 1, 2, loggedIn, report{code: 221, older: true}.hdr},
		{"XOVER", "[range]", 0, 1, loggedIn, report{code: 224, older: true}.over},
		{"XPAT", "field range|<id> pattern", 3, maxCommand, loggedIn, report{code: 221, older: true}.xpat},
	}
}

func commandNamed(name string) (command, bool) {
	if at := slices.IndexFunc(commands, func(c command) bool { return strings.EqualFold(c.name, name) }); at >= 0 {
		return commands[at], true
	}
	return command{}, false
}

func (s *session) capabilities([]string) error {
	all := []string{
		"VERSION 2", "IMPLEMENTATION ums", "READER", "POST", "NEWNEWS", "HDR", "OVER MSGID", "XPAT",
		"LIST ACTIVE COUNTS NEWSGROUPS OVERVIEW.FMT HEADERS",
	}
	// RFC 4643 section 2.1: a bare AUTHINFO says that TLS must come first, and SASL stays after a login.
	switch sasl := "SASL " + strings.Join(login.Mechanisms(), " "); {
	case s.user != nil:
		all = append(all, sasl)
	case s.takesPasswords():
		all = append(all, "AUTHINFO USER SASL", sasl)
	default:
		all = append(all, "AUTHINFO")
	}
	if s.offersTLS() {
		all = append(all, "STARTTLS")
	}
	return s.lines(101, "Capabilities follow", all)
}

func (s *session) mode(args []string) error {
	if !strings.EqualFold(args[0], "READER") {
		return errSyntax
	}
	return s.reply(200, "Posting is allowed")
}

func (s *session) date([]string) error {
	return s.reply(111, "%s", time.Now().UTC().Format("20060102150405"))
}

func (s *session) help([]string) error {
	var all []string
	for _, c := range commands {
		all = append(all, strings.TrimRight("  "+c.name+" "+c.usage, " "))
	}
	return s.lines(100, "Commands follow", all)
}

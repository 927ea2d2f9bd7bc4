package desk

import (
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/target"
	"example.org/ums/ua"
)

func TestFactsSayWhoElseReads(t *testing.T) {
	group := &ua.Target{Kind: target.Group, Rights: target.Rights{Post: true, Read: true}, Terms: &target.Terms{}}
	check.Equal(t, "facts of a private group", len(Listing{Target: group}.Facts()), 0)
	group.MailingList, group.Terms.Audience = "dev@a.example", target.Anyone
	check.Same(t, "those of a public list", Listing{Target: group}.Facts(), []string{
		"readable by the gateway, which mails it to the subscribers of dev@a.example", "public",
	})
}

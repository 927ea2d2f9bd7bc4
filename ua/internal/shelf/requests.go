package shelf

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ua/internal/people"
)

// AdmitRequests lets someone's verified posts in from Requests.
func (tx Tx) AdmitRequests(from keys.Address) {
	tx.judgeRequests(from, func(p post, sender keys.Certificate) FolderID {
		if tx.Trust(sender) != people.Verified {
			return Requests
		}
		tx.TakeOffer(from, p.Reply)
		return Inbox
	})
}

// RefuseRequests refuses all of someone's posts in Requests.
func (tx Tx) RefuseRequests(from keys.Address) {
	tx.judgeRequests(from, func(post, keys.Certificate) FolderID { return Refused })
}

func (tx Tx) judgeRequests(from keys.Address, judge func(post, keys.Certificate) FolderID) {
	for _, address := range tx.Addresses(from) {
		tx.judgeRequestsAt(address, judge)
	}
}

func (tx Tx) judgeRequestsAt(from keys.Address, judge func(post, keys.Certificate) FolderID) {
	for _, m := range tx.Shelved(requestsFrom(from), kv.Range{}) {
		for _, p := range m.Posts {
			sender := orAuthor(p.Poster, m.Head.Author)
			if sender.Address != from || p.Verdict.Folder != Requests {
				continue
			}
			if p.Verdict.Folder = judge(p, sender); p.Verdict.Folder != Requests {
				verdicts.Set(tx.State, verdictKey(m.ID, p.Entry), p.Verdict)
			}
		}
		tx.refile(m.Message)
	}
}

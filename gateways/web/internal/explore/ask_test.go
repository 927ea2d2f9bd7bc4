package explore_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/webtest"
	"example.org/ums/internal/check"
	"example.org/ums/tism/filter"
	"example.org/ums/ua"
	"example.org/ums/ua/catalog"
)

// asking is a form that ends at a count of answers, long before its time.
func asking(filter, text string, answers int) []string {
	return []string{"filter", filter, "text", text, "seconds", "60", "answers", fmt.Sprint(answers)}
}

func TestAnswersAreATableWithinBounds(t *testing.T) {
	alice, carol := colleagues(t)
	stock := books(t, "Cannery Row", "East of Eden", "The Pearl")
	wide := filter.Attrs{"author": filter.String("Verbose"), "blurb": filter.String(strings.Repeat("é", 1000))}
	for i := range 10 {
		wide[fmt.Sprint("c", i)] = filter.Int(int64(i))
	}
	check.OK(t, stock.Add(wide))
	offer(carol, stock)
	c := webtest.Serve(alice).LogIn()

	some := c.Post(link.Ask, asking(`author = "John Steinbeck"`, "", 2)...).Says("2 answers, and there may be more")
	check.Same(t, "the columns", some.Texts("th"), []string{"author", "price", "title"})
	one := c.Post(link.Ask, asking(`author = "Verbose"`, "", 1)...).Says("c9: 9", "é…").Lacks(strings.Repeat("é", 301))
	check.Same(t, "the columns of a wide record", one.Texts("th"), []string{"author", "blurb", "c0", "c1", "c2", "c3", "and"})

	c.Post(link.Ask, "filter", `colour = "red"`, "text", "Anyone?", "seconds", "1", "answers", "5").Says("No answers", "colour", "Nobody got your question")
	c.Post(link.Ask, asking("price < 12,50", "", 1)...).Is(http.StatusUnprocessableEntity).Says("price < 12.50")
	c.Post(link.Ask, asking("price < 12", "", 201)...).Is(http.StatusUnprocessableEntity).Says("from 1 to 200")
	c.Post(link.Ask, "filter", "price < 12", "seconds", "61", "answers", "1").Is(http.StatusUnprocessableEntity).Says("from 1 to 60")
}

func TestAPersonAnswersAQuestion(t *testing.T) {
	alice, carol := colleagues(t)
	asker, expert := webtest.Serve(alice).LogIn(), webtest.Serve(carol).LogIn()
	expert.Post("/ask/topics", "about", "topic = bees").Is(http.StatusUnprocessableEntity).Says("quotes")
	expert.Post("/ask/topics", "about", `topic = "bees"`).Says(`topic = "bees"`, "now come to your inbox")

	var answering sync.WaitGroup
	t.Cleanup(answering.Wait)
	answering.Go(func() {
		for carol.Ctx.Err() == nil {
			changed := carol.Changed()
			for question, err := range carol.List(ua.Inbox, 1) {
				if err == nil {
					_, err = carol.Reply(carol.Ctx, question.ID, ua.Draft{Text: strings.NewReader("In May, <before> they swarm.")})
				}
				check.Is(t, "answering", err, nil)
				return
			}
			select {
			case <-changed:
			case <-carol.Ctx.Done():
			}
		}
	})
	answered := asker.Post(link.Ask, asking(`topic = "bees"`, "When do I split a hive?", 1)...).Says("One person has your question", "In May, <before> they swarm.")
	answering.Wait()
	alice.AwaitMessages(ua.Inbox, 1)
	check.Equal(t, "it leads to the copy in the inbox", strings.Contains(answered.Body, link.Message(alice.MustList(ua.Inbox)[0].ID)), true)

	id := check.Must(carol.Topics(carol.Ctx))(t)[0].ID.String()
	expert.Post("/ask/topics/remove", "id", id).Says("None yet")
	expert.Post("/ask/topics/remove", "id", id).Is(http.StatusNotFound)
}

func TestAnOfferedFileComesAsAnInertDownload(t *testing.T) {
	alice, carol := colleagues(t)
	dir, content := t.TempDir(), bytes.Repeat([]byte("<script>alert(1)</script>"), 30_000)
	check.OK(t, os.WriteFile(filepath.Join(dir, "minutes.html"), content, 0o600))
	folder := check.Must(catalog.OpenFolder(carol.Ctx, dir, catalog.FolderOptions{}))(t)
	t.Cleanup(func() { check.OK(t, folder.Close()) })
	offer(carol, folder)
	c := webtest.Serve(alice).LogIn()

	var download string
	for _, a := range c.Post(link.Ask, asking(`name contains "minutes"`, "", 1)...).Says("minutes.html").All("a") {
		if href := webtest.Attribute(a, "href"); strings.HasPrefix(href, "/ask/file") {
			download = href
		}
	}
	file := c.Get(download).Is(http.StatusOK)
	check.Equal(t, "the content is right", file.Body == string(content), true)
	for field, want := range map[string]string{
		"Content-Type": "application/octet-stream", "Content-Disposition": "attachment; filename=minutes.html",
		"Content-Security-Policy": "default-src 'none'; sandbox", "X-Content-Type-Options": "nosniff",
	} {
		check.Equal(t, field, file.Header.Get(field), want)
	}
	c.Get(download[:len(download)-1]).Is(http.StatusNotFound)
}

func TestAnAccountAsksOnlySoMuchAtOnce(t *testing.T) {
	alice, _ := colleagues(t)
	c := webtest.Serve(alice).LogIn()
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	const tried = 4
	statuses := make(chan int, tried)
	for range tried {
		request := c.Form(link.Ask, asking("price < 12", "", 1)...).WithContext(ctx)
		go func() {
			if response, err := c.Do(request); err == nil {
				_, _ = io.Copy(io.Discard, response.Body)
				response.Body.Close()
				statuses <- response.StatusCode
			}
		}()
	}
	check.Equal(t, "the first status", <-statuses, http.StatusTooManyRequests)
	leave()
	check.Eventually(t, "those who left have made room", func() bool {
		return c.Post(link.Ask, asking("", "", 1)...).Status == http.StatusUnprocessableEntity
	})
}

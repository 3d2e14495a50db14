package wait_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pollkeeper/pollkeeper/internal/decide/meter"
	"github.com/pollkeeper/pollkeeper/internal/decide/wait"
	"github.com/pollkeeper/pollkeeper/spec"
)

func TestOnlyAWholeResultIsAnAnswer(t *testing.T) {
	for status, want := range map[int]meter.Result{200: meter.Answered, 202: meter.Failed, 206: meter.Fatal} {
		attempt, _ := wait.Read(parse(t, jobRules+"result: .href"), wait.Task{Phase: wait.PhaseResult}, reply(status, "{}"), start)
		assert.Equal(t, want, attempt.Result, status)
	}
}

func TestAListThatPromisesAPageItDoesNotGiveIsUnknown(t *testing.T) {
	w := parse(t, "items: .list\nstate: all\nsuccess: [true]\npage: {style: cursor, param: c, next: .nxet, more: .more}")
	_, reading := wait.Read(w, wait.Task{}, reply(200, `{"list": [true], "more": true, "next": "2"}`), start)
	assert.Equal(t, spec.ClassUnknown, reading.Class)
}

func TestARedirectThatIsASuccessCanNameTheResult(t *testing.T) {
	w, seeOther := parse(t, jobRules+"statuses: {303: success}\nresult: $headers.location"), reply(303, "<a>See Other</a>")
	seeOther.Headers = map[string]string{"location": "https://ci.test/report"}
	_, reading := wait.Read(w, wait.Task{}, seeOther, start)
	assert.Equal(t, "https://ci.test/report", reading.Result)
}

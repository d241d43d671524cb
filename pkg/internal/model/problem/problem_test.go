package problem

import "testing"

func TestErrHasEachErrorOnceAndInOrder(t *testing.T) {
	var l List
	l.Warnf(Place{File: "a"}, "only a warning")
	if l.Err() != nil {
		t.Fatalf("a warning is an error: %v", l.Err())
	}
	l.Errorf(Place{"b", 10}, "late")
	l.Errorf(Place{"b", 9}, "early")
	l.Errorf(Place{"b", 9}, "early")
	l.Errorf(Place{}, "nowhere")
	if got, want := l.Err().Error(), "3 problems\n\n  nowhere\n  b:9: early\n  b:10: late"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSuggest(t *testing.T) {
	for name, near := range map[string]bool{
		"syncPolcy": true, "SYNCPOLICY": true, "ｓｙｎｃＰｏｌｉｃｙ": true, "syncPolicy": false, "sync": false, "": false,
	} {
		got := Suggest(name, []string{"source", "syncPolicy"})
		if near && got != ` (did you mean "syncPolicy"?)` || !near && got != "" {
			t.Errorf("%q: got %q", name, got)
		}
	}
}

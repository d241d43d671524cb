component: web
greeting: The shop is open

"""The terms that many teams use, each with the share of teams that do.

`python -m tests.bench.fit_gate` writes this file, so do not edit it.
"""

_TERMS_BY_SHARE = {
    1.0: """
        abandon add after all back becaus befor block build call chang check code come copi day drop each
        end error everi fail file first fix get go hold hour keep key last like load local long lose make
        minut must need never new no now off onc one onli out own per plain prefer product pull put queri
        read releas report request run same save second send server set share sinc start stay tabl take test
        through time tri two under unless up use user want without work write
    """,
    0.9: """
        ask between data delet differ edit generat give hand instead just limit line link live log look main
        merg move name night number open over person rather record remov script see servic ship show sign
        singl still stop store type valu version
    """,
    0.8: """
        accept access account address allow alreadi alway anoth anyth api app appli base big both branch
        break ca cach caus ci client close commit connect creat custom databas date db default depend deploy
        dev direct dure entri even event exampl expir export field find flag free full half hard host id
        imag import includ insid instal intern job json let list lock longer manag match mean memori messag
        migrat miss mode modul month more most noth old option order otherwis packag page pass place port
        process prod push py rate reach reject requir result return review roll row separ session size skip
        someon sourc stage support switch text three too turn twice unit updat upload via wait way web week
        while whole wrap year
    """,
    0.7: """
        again bill browser cancel cannot clock column config control convert count cut doubl els endpoint
        except featur few fine four good index kill later leav left mani mark next nobodi other output pool
        rais render restart s schedul screen sever short silent string ui valid variabl worker wrong
    """,
    0.6: """
        activ against answer anyon appear around audit b backend bad behind belong below bit box bucket
        budget bug carri case charact class compil concurr contain cover crash current debug deliv develop
        devic disabl done down download draft duplic email empti enabl engin everyth exact exist expect
        failur fill filter five fixtur follow format fresh function gb git group handler hang happen header
        help hide hit home http idl ignor instanc integ invalid invoic java k label laptop launch least
        librari login loop manual map max maximum mb method model monday morn ms near network node note
        object offlin ok oper os outsid pars password pay phone pick plan point posit post postgr pr
        previous produc profil public python quarter queue real rebuild receiv recent refer refresh renam
        replac reset respons retri revert right round rout say scale schema search seed serv side sit site
        sort split sql src stale state step straight subject such sync target task team tell templat ten
        think third thread throw ticket timeout token tool total transact trigger until upgrad utc view warn
        webhook whenev window within x zero
    """,
    0.5: """
        action alloc alon attempt automat bodi byte c charg collect comment compon confirm cost decod defin
        display doc drift enforc environ face fetch finish freez interv item know land length listen min
        overnight path privat rang re replica restor reus screenshot six someth stream suit swap system tab
        tag thing today touch track traffic url usual whatev yaml
    """,
    0.4: """
        abov across admin afterward ahead alert almost also amount analyt anonym applic approv archiv arriv
        assert asset assign async attach author auto avail avoid away bare batch begin better binari bring
        buffer bulk bump bundl busi button bypass cap captur card catch centr certif channel chart checkout
        click clip cluster colour command compar comparison complet compos comput configur consol consum
        content context continu core correct cpu cross css csv d daili dashboard dead decid decim declar
        delay deliveri demo descript detail detect diff digit directori disconnect disk do docker document
        domain draw drive due e earlier effect emul encod english enough enter env everyon exceed exclud
        execut exit explain explicit fake fall fals fast final fire fit float forc forev form frame
        framework friday front gap gateway gen grid guid handl hash helper here histori html hundr idea
        ident immut implement inact indent info inject input insert integr involv io issu itself join js kb
        kick larg late layer layout lead leak less letter level lib linux logic lookup loss lunch m mac
        machin mail maintain market measur minimum mismatch mistak money much multi n nativ non none normal
        notic notif npm onto op opt origin overwrit p parallel part parti past payload payment pdf pdfs
        period pg photo pictur pin pixel platform plus pnpm pod polici power pre preview price primari print
        project properti provid publish queu race random raw react readm reason receipt red redi refus regex
        regist registri remind remot repeat replay repli repo repositori reproduc rerun reserv resolv
        resourc rewrit rollback room root rotat rs rule runtim safe sampl scan score secret secur seem
        select self sequenc serial setup shift signal signatur simul slow slower small snapshot space spell
        squash stack staff stall standard startup statement status stg strip submit sum summari sunday
        surviv talk tenant termin thousand throttl thursday timestamp titl tmp togeth top trace traceback
        treat tree trial truncat trust ts tuesday twelv typescript typo undo unknown unlock usag util v
        vendor verifi weekend weight well whether win wipe wo word workspac worth xml yes yesterday yourself
    """,
    0.3: """
        agent ago android anim appl argument array assum atom attribut authent background bank bin book
        borrow bottom bounc boundari bridg broker bus cert combin compani corpor corrupt counter coverag dri
        driver earli edg entir enum err evalu everywher extern f factor factori far flat flow folder gain
        global goroutin graph great green head hex high hook https hub individu int ip iphon javascript jest
        jump legal licenc littl logo lot manifest metric mid million mix modifi moment net nil nine null
        offic offset often older oom ordinari outgo overlap pad panel panic partner peak pend perform
        permiss playwright poll postgresql progress provis qa quick quiet rank readi realli rebas recip
        redirect refund regener region relat reload remain renew rest resum retain retent rough sandbox
        scratch sdk sec section sketch sleep slug soft solv sometim speed storag stuck suggest tcp telemetri
        trail train unus useless vanish variant vault visibl w warehous warm whichev whoever width wire yarn
        zone
    """,
    0.2: """
        abort acceler accent ack acknowledg actual ad addindex addindexconcurr affect afternoon age aggreg
        ai air algolia algorithm alia aliv along alphabet alter amazon american annot apart append arduino
        arg argo arm arraylist artifact assembl asynchron audio auditor august auth authoris autosav averag
        await axe backfil backlog backtrac backup backward badg bake balanc band banker banner baselin bash
        basic batteri beat becom behaviour bench benchmark beta bigger biggest bind black blank blind blog
        bloom blur board bom bot bouncer bound boy british broadcast brows bundler burn buy calcul calendar
        calibr callback caller camera canari candid canva cargo cast cat cd cdn celeri cell cent central
        chain char chat cheap cheaper checkpoint checksum cherri chess child choos chromium chunk circular
        citi claim clean cleanup clear clone cloud cmd codebas codec cold collaps colleagu com common compat
        complain complaint compress concurrentmodificationexcept confid conflict consecut consent constant
        constraint constructor contact contract convent convers cooki coordin copyright countword coupl
        credenti credit critic cs csvs currenc cursor cycl daft damag dark datetim daylight dd ddl deadlin
        deadlock debit debounc dedic dedup dedupl deep definit degre delta demand deni dep design desk
        desktop destroy detector die digest discount distanc distribut django dlq doesnotexist dot downtim
        dozen drain dropdown dtos dump durat dynam easi easier eat editor ef eight either electr element
        eleven emb emit emoji en encrypt endless enqueu entiti entitl entra equal es escap estim eta etc eu
        ever evict excel exchang exclus exec exempt exhaust exif expand expos express extend extra extract
        fallback famili fanci farm faster fault favour fax feat fee feed feel fi fifth fifti figur
        filesystem financ firmwar flaki fli flight flip flush focus font footer forbidden forecast
        foreground forget fork formatt formula forti forward fraction fragment french friend frontend fuzz g
        game garbag garbl gate geo german gi gib github gitignor golden googl gpu gpus grab grace gradl
        grafana gram grey grow guard guardian guess guest gzip h halt halv hardwar haskel hate headless
        health heap hear heartbeat heavi height helm higher hint hog hoist hot hotfix hous household hurt hz
        icon idempot identifi ifram immedi imper imposs incid increas increment indefinit inf infer infra
        infrastructur ingest initi inlin inspect instant intend intent interact interfac invit iter itr j
        januari japanes jdk jet jitter judg june kernel keyboard keyerror keystor keystrok keyword kg kid
        kind kit km kotlin kt kubectl kubernet la lab lack lag languag laps larger largest latenc latest
        latex launchdark lazi learn led ledger legaci lf lfs licens lift light liner lint lite loader
        localhost locat loki longest low lower lowercas macbook maco macro magic mailpit major malwar
        mandatori mangl march markdown mask materi math matrix matter mayb md media meet member mention menu
        metadata metr microsoft middl midnight millisecond minor minus mm mobil mock modif monitor mount mq
        mqtt msg multipli music mutex namespac narrow nat negat nest newer newslett nginx nice nope normalis
        notifi nowher nudg nullabl o obvious odd offer oldest onlin oomkil openapi opensearch optimis
        orchestr org organis ourselv outbox outliv overdu overlay overwritten owner pack pair panda pane
        paper paramet parent parser partial partit patch pattern paus payout peer percent percentag perman
        persist pgbouncer phase picker piec pilot pipelin pk planner play pleas plot plugin pm png portal
        postcod postmark precis prefetch prefix premium preprod present preserv press pretti prevent
        prioriti probabl probe problem prometheus promot prompt prop proper protect protocol proxi prs
        purchas purg purpos puzzl px pytest qualiti quarantin quit quiz quot quota rabbit rabbitmq ram rb
        reader reboot reciev recipi recomput reconcil reconnect recoveri recur reduc refactor reflect
        regress reli reorder repair resampl resend resiz resolut resubmit retir reveal revenu revers revis
        rid role rollout rubi runbook runner rust safari safeti sale sanit sat scanner scenario scene scope
        scroll scrub sdks season seat segment semant semaphor sensit sensor sentenc sentri septemb seq seri
        serialis ses seven sftp sha shape shell shorter shrink shuffl shut sim slice slight slip slot smoke
        sms socket somebodi soon sound spam spanish spawn spec spike spot spread spreadsheet spring sprint
        sq sqlite squar ssh sso stabl standalon static station statist stdlib stick stock strict stripe
        struct stutter style sub submiss subscript subtract succeed success sudden summaris summer
        supervisor suppli suppress sure svg swallow swift swiftui symbol synchron synthet t tablet tap tax
        te temp temperatur temporari term terraform testcontain tf thank theme themselv thirti though
        threshold throughput thumbnail tick tie tile timelin timer tini tls tmux todo toml tomorrow trailer
        transform translat travel triall triangl trip tripl true truth ttl tune twenti twilio txt ubuntu udp
        uk undeclar undefin unexpect union uniqu unread unrel unreleas unsign unwrap upsert usb utf uuid uv
        valueerror var vat veri vertic video vim violat virtual virtualis visit visitor vite vitest voic
        volum vs wake walk wall watch watchdog weasi weasyprint weather websit websocket wednesday weekday
        weird west wheel wi widget workbook workload wors writer y yeah yml yyyi z
    """,
}
EVERYDAY = {term: share for share, terms in _TERMS_BY_SHARE.items() for term in terms.split()}
